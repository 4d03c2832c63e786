"""A component with the real SDK. With PORT it takes requests, and with FROM messages from that folder."""

import json
import os
import time
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from opentelemetry import propagate, trace
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Link, SpanKind

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
tracer = provider.get_tracer("component")


def publish(body: str) -> None:
    with tracer.start_as_current_span("publish", kind=SpanKind.PRODUCER):
        message = {"body": body}
        propagate.inject(message)
        draft = Path(os.environ["TO"], uuid.uuid4().hex)
        draft.write_text(json.dumps(message))
        draft.rename(draft.with_suffix(".json"))


def handle(body: str) -> None:
    with tracer.start_as_current_span("handle"):
        if "TO" in os.environ:
            publish(body)
        elif body == "bad":
            raise ValueError("no such shelf")


def consume(message: dict[str, str]) -> None:
    sender = trace.get_current_span(propagate.extract(message)).get_span_context()
    with tracer.start_as_current_span("consume", Context(), SpanKind.CONSUMER, links=[Link(sender)]):
        try:
            handle(message["body"])
        except ValueError as error:
            print(error)
        # So the children go out before the span that has the link.
        provider.force_flush()


class Requests(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        caller = propagate.extract({"traceparent": self.headers["traceparent"]})
        with tracer.start_as_current_span("POST", caller, SpanKind.SERVER):
            publish(self.rfile.read(int(self.headers["content-length"])).decode())
        self.send_response(200)
        self.end_headers()


if "PORT" in os.environ:
    server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Requests)
    print("ready", flush=True)
    server.serve_forever()

print("ready", flush=True)
while True:
    for file in Path(os.environ["FROM"]).glob("*.json"):
        consume(json.loads(file.read_text()))
        file.unlink()
    time.sleep(0.02)
