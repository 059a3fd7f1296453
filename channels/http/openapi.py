"""The OpenAPI document, generated from the routes when it is first asked for."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any

from aiohttp import web
from pydantic import TypeAdapter

from .access import TOKEN_HEADER
from .wire import Route, reply

_PARAMETER = re.compile(r"\{(\w+)[^}]*\}")
Json = dict[str, Any]


def openapi_route(routes: Sequence[Route], version: str) -> Route:
    document: Json = {}

    async def openapi(request: web.Request) -> web.Response:
        if not document:
            document.update(await asyncio.to_thread(_describe, routes, version))
        return reply(document)

    return Route("GET", "/openapi.json", openapi)


def _describe(routes: Sequence[Route], version: str) -> Json:
    models = dict.fromkeys(model for r in routes for model in (r.failure, r.request, r.response) if model)
    references, definitions = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in models], ref_template="#/components/schemas/{model}"
    )

    def content(model: type, streams: bool = False) -> Json:
        media_type = "text/event-stream" if streams else "application/json"
        return {"content": {media_type: {"schema": references[model, "validation"]}}}

    paths: dict[str, Json] = {}
    for route in routes:
        operation: Json = {
            "summary": route.handler.__doc__ or "",
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in _PARAMETER.findall(route.path)
            ],
            "responses": {"default": {"description": "Refused or failed", **content(route.failure)}},
        }
        if route.request:
            operation["requestBody"] = {"required": True, **content(route.request)}
        if route.response:
            operation["responses"]["200"] = {"description": "Done", **content(route.response, route.streams)}
        paths.setdefault(_PARAMETER.sub(r"{\1}", route.path), {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "VikingGraph", "version": version},
        "paths": paths,
        "security": [{"token": []}, {}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "apiKey", "in": "header", "name": TOKEN_HEADER}},
        },
    }
