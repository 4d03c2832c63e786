// Lets a project's own OpenTelemetry instrumentation join the scenario's trace.

import type * as openTelemetry from "@opentelemetry/api";
import { findInProject, requireInProject } from "./cucumber.js";

const installed = findInProject("@opentelemetry/api");

export function inTrace<T>(traceparent: string, run: () => T): T {
  if (!installed) {
    return run();
  }
  const { context, trace, TraceFlags }: typeof openTelemetry = requireInProject(installed);
  const [, traceId = "", spanId = ""] = traceparent.split("-");
  const span = { traceId, spanId, traceFlags: TraceFlags.SAMPLED, isRemote: true };
  return context.with(trace.setSpanContext(context.active(), span), run);
}
