"""Sends spans to one destination. The provider and the context are our own, so an embedding program keeps its own."""

import logging
import os
from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from threading import Thread

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.util.re import parse_env_headers

from ...core.telemetry import ModelWork, TurnWork, Work
from .attributes import attributes, content, span_name
from .destinations import Destination

log = logging.getLogger(__name__)
LAST_EXPORT_SECONDS = 1.5
SPANS_PER_REQUEST = 64


class Traces:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._current: ContextVar[tuple[str, Span] | None] = ContextVar("span", default=None)
        logging.getLogger(OTLPSpanExporter.__module__).setLevel(logging.ERROR)  # It warns of every retry.
        service = os.environ.get("OTEL_SERVICE_NAME") or "vikingbot"
        resource = Resource.create({"service.name": service, "service.version": version("vikinggraph")})
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        exporter = OTLPSpanExporter(destination.url, headers=_headers(destination))
        self._provider.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=SPANS_PER_REQUEST))
        self._tracer = self._provider.get_tracer("vikinggraph")

    @contextmanager
    def watch(self, work: Work) -> Generator[None]:
        if isinstance(work, TurnWork) and work.quiet:
            yield
            return
        kind = SpanKind.CLIENT if isinstance(work, ModelWork) else SpanKind.INTERNAL
        span = self._tracer.start_span(span_name(work), self._parent(work), kind)
        token = self._current.set((work.run.turn_id, span))
        try:
            yield
        finally:
            self._current.reset(token)
            if span.is_recording():
                self._describe(span, work)
            span.end()

    def close(self) -> None:
        """Blocks briefly. The SDK would wait 30 s for a stalled collector, so it runs in a thread that can be left."""
        last_export = Thread(target=self._provider.shutdown, name="last-traces", daemon=True)
        last_export.start()
        last_export.join(LAST_EXPORT_SECONDS)
        if last_export.is_alive():
            log.warning("The last traces may be lost: %s did not take them in time.", self._destination.setting)

    def _parent(self, work: Work) -> Context:
        """A task inherits the span of whatever started it, which need not be the same turn."""
        if current := self._current.get():
            turn_id, span = current
            if work.run.is_subagent if isinstance(work, TurnWork) else work.run.turn_id == turn_id:
                return set_span_in_context(span, Context())
        return Context()

    def _describe(self, span: Span, work: Work) -> None:
        span.set_attributes(attributes(work, self._destination.is_langfuse))
        if self._destination.with_content:
            span.set_attributes(content(work, self._destination.is_langfuse))
        if work.outcome == "failed":
            span.set_attribute("error.type", type(work.error).__name__ if work.error else "_OTHER")
            span.set_status(StatusCode.ERROR)


def _headers(destination: Destination) -> dict[str, str]:
    """The exporter adds the headers in the environment. They hold a collector's key, which is not for Langfuse."""
    if not destination.is_langfuse:
        return destination.headers
    given = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_HEADERS") or os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", "")
    return dict.fromkeys(parse_env_headers(given, liberal=True), "") | destination.headers
