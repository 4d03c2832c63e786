package io.github.stepmesh.host;

import com.google.protobuf.util.Durations;
import io.github.stepmesh.execution.Timing;
import stepmesh.step.v1.ResultOuterClass.Result;
import stepmesh.step.v1.Service.ExecuteResponse;
import stepmesh.step.v1.Service.Refusal;

/** What became of an execution. Each reply is made anew, as a kept result grows older. */
interface Answer {
  ExecuteResponse.Builder reply();

  static Answer refused(Refusal refusal) {
    return () -> ExecuteResponse.newBuilder().setRefusal(refusal);
  }

  static Answer of(Result result, Timing timing) {
    return () ->
        ExecuteResponse.newBuilder()
            .setResult(result)
            .setTook(Durations.fromNanos(timing.tookNanos()))
            .setAge(Durations.fromNanos(timing.ageNanos()));
  }
}
