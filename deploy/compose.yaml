# Needs a file .env beside it, with GATEWAY_TOKEN, POSTGRES_PASSWORD (letters and digits) and a provider's key.
name: vikinggraph

x-gateway: &gateway
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    GATEWAY_TOKEN: ${GATEWAY_TOKEN:?set it in .env}
    DATABASE_URL: postgresql://agent:${POSTGRES_PASSWORD:?set it in .env}@postgres/agent
  volumes:
    - ./cluster.ov.conf:/etc/vikinggraph/ov.conf:ro
    - workspaces:/data
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: agent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=agent]
      interval: 5s
      retries: 12
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:18790:18790"]
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:18791:18790"]

volumes:
  postgres:
  workspaces:
