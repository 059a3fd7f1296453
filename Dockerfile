FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/vikinggraph \
 && /opt/vikinggraph/bin/pip install --no-cache-dir '/source[postgres,telegram,slack,discord,feishu,email,otel]'

FROM python:3.12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends git ripgrep && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 10001 agent && install -d -o agent /data
COPY --from=build /opt/vikinggraph /opt/vikinggraph
COPY deploy/ov.conf /etc/vikinggraph/ov.conf
COPY deploy/healthcheck.py /opt/vikinggraph/healthcheck.py
ENV PATH=/opt/vikinggraph/bin:$PATH OPENVIKING_CONFIG_FILE=/etc/vikinggraph/ov.conf
USER 10001
VOLUME /data
EXPOSE 18790
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["python", "/opt/vikinggraph/healthcheck.py"]
ENTRYPOINT ["vikingbot"]
CMD ["gateway", "--host", "0.0.0.0"]
