"""Python steps in the scenario's one trace."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from harness import ROOT


@pytest.fixture
def exported(work):
    """The spans that stepmesh exports, each with the name of its service."""
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
                service = next(a.value.string_value for a in batch.resource.attributes if a.key == "service.name")
                spans.extend((service, span) for scope in batch.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever).start()
        work.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        work.env["OTEL_EXPORTER_OTLP_PROTOCOL"] = "http/protobuf"
        yield spans
        server.shutdown()


def test_go_godog_and_python_steps_share_a_session_a_wait_and_a_trace(work, exported):
    work.write(
        "stepmesh.yaml",
        f"""
        services:
          orders: {{command: orders, env: {{OTEL_BSP_SCHEDULE_DELAY: "10"}}}}
          returns: {{command: returns}}
          inventory: {{command: inventory}}
          finance: {{command: finance}}
          loyalty: {{command: stepmesh-behave loyalty "{ROOT}/teams/loyalty"}}
        """,
    )
    work.write(
        "features/points.feature",
        """
        Feature: Points
          Scenario: A refund takes back the points
            Given Noor has an account with 100 euros
            And Noor has a gold loyalty card
            And the warehouse holds 3 pairs in size 39
            When Noor buys shoes for 80 euros
            And the loyalty card is scanned for the order
            Then the loyalty card shows 160 points
            When the shoes come back unworn, 5 days old
            Then after 3 seconds the loyalty card shows 0 points
        """,
    )
    assert "1 passed" in work.run("stepmesh", "run")
    assert len({span.trace_id for service, span in exported if service != "stepmesh"}) == 1
    assert {"loyalty-steps", "orders-steps", "inventory-steps"} <= {service for service, _ in exported}
    python = {span.span_id: span for service, span in exported if service == "loyalty-steps"}
    assert {span.parent_span_id for span in python.values()} <= {span.span_id for _, span in exported}
    below = {(python[s.parent_span_id].name, service, s.name) for service, s in exported if s.parent_span_id in python}
    assert below == {("the loyalty card shows {points:d} points", "orders", "GET /orders/{id}")}


def test_a_teams_own_instrumentation_joins_the_trace(work):
    work.write(
        "features/steps/steps.py",
        """
        from opentelemetry.sdk.trace import TracerProvider

        @given("a call")
        def call(context):
            with TracerProvider().get_tracer("own").start_as_current_span("call") as span:
                print(f"{span.parent.trace_id:032x} {span.parent.span_id:016x}")
        """,
    )
    host = work.serve()
    host.execute("begin")
    evidence = host.execute("a call", traceparent=f"00-{'a' * 32}-{'b' * 16}-01").result.evidence
    assert evidence.attachments[0].text == f"{'a' * 32} {evidence.spans[0].id.hex()}"
