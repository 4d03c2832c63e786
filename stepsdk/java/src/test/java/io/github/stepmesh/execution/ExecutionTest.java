package io.github.stepmesh.execution;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import io.github.stepmesh.Step;
import io.opentelemetry.api.trace.SpanKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import stepmesh.step.v1.ResultOuterClass;
import stepmesh.step.v1.ResultOuterClass.Attachment;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.ResultOuterClass.Result;
import stepmesh.step.v1.ResultOuterClass.Value;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.Parameter;

class ExecutionTest {
  private static final ExecuteRequest REQUEST =
      ExecuteRequest.newBuilder()
          .putParameters(
              "password", Parameter.newBuilder().setValue("hunter2").setSecret(true).build())
          .putSession("price", Value.newBuilder().setJson("19.99").build())
          .setTraceparent("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
          .build();

  private static Result run(Consumer<Step> handler) {
    Execution execution = new Execution(REQUEST, "a step");
    execution.run(
        () -> {
          handler.accept(Step.current());
          return Verdict.PASSED;
        });
    return execution.result().join();
  }

  @Test
  void aLongStackOrMessageKeepsItsCauses() {
    StackTraceElement[] frames = new StackTraceElement[3000];
    Arrays.fill(frames, new StackTraceElement("shop.Till", "pay", "Till.java", 7));
    String noise = "c2VjcmV0\n".repeat(20_000);
    Exception cause = new IllegalStateException(noise, new ArithmeticException("no funds"));
    AssertionError error = new AssertionError(noise + "Caused by: no stock", cause);
    error.setStackTrace(frames);
    Result result =
        run(
            step -> {
              throw error;
            });
    assertThat(result.getMessage()).endsWith("… (cut)\nCaused by: no stock");
    assertThat(result.getStack())
        .contains("(2950 more frames)\ncaused by java.lang.IllegalStateException")
        .contains("caused by java.lang.ArithmeticException: no funds");
  }

  @Test
  void secretsAreReportedAndACutIsMarked() {
    Result result =
        run(
            step -> {
              step.mask("k-12345");
              step.setSecret("token", "first");
              step.setSecret("token", "second");
              throw new AssertionError("x".repeat((64 << 10) - 4) + "hunter2");
            });
    assertThat(result.getMessage()).endsWith("xhunt… (cut)");
    assertThat(result.getMasksList()).containsExactly("k-12345", "\"first\"");
    assertThat(result.getChangesOrThrow("token").getSecret()).isTrue();
    assertThat(run(step -> step.log("later")).getMasksList()).containsExactly("k-12345");
  }

  @Test
  void aStepThatMasksTooMuchFailsAndShowsNothing() {
    Result result =
        run(
            step -> {
              step.log("shown");
              step.mask("x".repeat(9 << 20));
            });
    assertThat(result.getOutcome()).isEqualTo(Outcome.OUTCOME_FAILED);
    assertThat(result.getMessage()).contains("may mask 8 MiB");
    assertThat(result.hasEvidence()).isFalse();
  }

  @Test
  void tooMuchEvidenceCostsANoteAndNotTheOutcome() {
    Result result =
        run(
            step -> {
              step.log("x".repeat(2 << 20));
              Execution.current()
                  .orElseThrow()
                  .evidence()
                  .attach(Attachment.newBuilder().setData(ByteString.copyFrom(new byte[17 << 20])));
            });
    assertThat(result.getOutcome()).isEqualTo(Outcome.OUTCOME_PASSED);
    assertThat(result.getEvidence().getAttachmentsList()).isEmpty();
    assertThat(result.getEvidence().getNotesList()).hasSize(2);
  }

  @Test
  void theSessionRefusesWhatItCannotKeepExactly() {
    assertThat(run(step -> step.set("big", "x".repeat(4 << 20))).getMessage())
        .contains("Attach large data");
    assertThat(run(step -> step.set("", 1)).getMessage()).contains("cannot be a session key");
    assertThat(run(step -> step.setJson("a", "{a: 1}")).getOutcome())
        .isEqualTo(Outcome.OUTCOME_FAILED);
    assertThat(run(step -> step.get("price", Integer.class)).getMessage())
        .contains("is no Integer");
    assertThat(run(step -> step.get("order", String.class)).getMessage())
        .contains("has no \"order\"; it has [price]");
    assertThat(
            run(step -> step.set("copy", step.get("price", Object.class)))
                .getChangesOrThrow("copy")
                .getJson())
        .isEqualTo("19.99");
  }

  @Test
  void aStepThatHasEndedTakesNoChange() {
    List<Step> kept = new ArrayList<>();
    run(kept::add);
    assertThatThrownBy(() -> kept.get(0).set("late", 1)).hasMessageContaining("has ended");
    assertThat(Step.find()).isEmpty();
  }

  @Test
  void theTeamsOwnSpansHangBelowTheHandlers() {
    List<ResultOuterClass.Span> spans =
        run(step ->
                Step.openTelemetry()
                    .getTracer("team")
                    .spanBuilder("call")
                    .setSpanKind(SpanKind.CLIENT)
                    .setAttribute("note", "urgent")
                    .startSpan())
            .getEvidence()
            .getSpansList();
    assertThat(spans).extracting(ResultOuterClass.Span::getKind).containsExactly(2, 3);
    assertThat(spans)
        .extracting(ResultOuterClass.Span::getParentId)
        .containsExactly(ByteString.fromHex("b7ad6b7169203331"), spans.get(0).getId());
    assertThat(spans.get(1).getTextAttributesMap()).containsEntry("note", "urgent");
  }

  @Test
  void aHandlerThatIgnoresItsTimeoutIsAbandoned() {
    Execution execution =
        new Execution(REQUEST.toBuilder().setTimeout(Durations.fromMillis(1)).build(), "a step");
    Semaphore gate = new Semaphore(0);
    new Thread(
            () ->
                execution.run(
                    () -> {
                      gate.acquireUninterruptibly();
                      return Verdict.PASSED;
                    }))
        .start();
    Result result = execution.result().join();
    gate.release();
    assertThat(result.getOutcome()).isEqualTo(Outcome.OUTCOME_TIMED_OUT);
    assertThat(result.getAbandoned()).isTrue();
  }

  @Test
  void aRealResultWinsOverACancellation() {
    Result result = run(step -> Execution.current().orElseThrow().cancel());
    assertThat(result.getOutcome()).isEqualTo(Outcome.OUTCOME_PASSED);
    assertThat(Thread.interrupted()).isFalse();
  }
}
