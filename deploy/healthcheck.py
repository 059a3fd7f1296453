"""Exits 0 if the gateway that this machine's ov.conf describes is answering."""

from http.client import HTTPConnection

from vikinggraph.config.loading import load_config

settings = load_config().bot.gateway
connection = HTTPConnection("127.0.0.1", settings.port, timeout=5)
connection.request("GET", "/bot/v1/health", headers={"X-Gateway-Token": settings.token.get_secret_value()})
raise SystemExit(connection.getresponse().status != 200)
