package io.github.stepmesh.execution;

import stepmesh.step.v1.Service.ExecuteRequest;

/** OpenTelemetry is the one library that the host shares with the team, in the team's version. */
public final class Tracing {
  private Tracing() {}

  /** Traces an empty step, so that JARs which do not fit each other stop start-up and no step. */
  public static void check() {
    try {
      Execution trial = new Execution(ExecuteRequest.getDefaultInstance(), "start-up");
      trial.spans().traceparent();
      trial.run(() -> Verdict.PASSED);
    } catch (LinkageError e) {
      throw new IllegalStateException(
          "the class path needs opentelemetry-api and opentelemetry-sdk in one version;"
              + " import opentelemetry-bom to get that ("
              + e
              + ")");
    }
  }
}
