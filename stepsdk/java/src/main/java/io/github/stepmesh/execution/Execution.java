package io.github.stepmesh.execution;

import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.context.Scope;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import stepmesh.step.v1.ResultOuterClass;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.ResultOuterClass.Result;
import stepmesh.step.v1.Service.ExecuteRequest;

/** One run of a step or hook. It always comes to a result, which nothing changes afterwards. */
public final class Execution {
  /** How long a handler has to return once its time is up. */
  private static final Duration GRACE = Duration.ofSeconds(3);

  private static final int MAX_MESSAGE_BYTES = 64 << 10;

  /** The last resort. */
  private static final int MAX_RESULT_BYTES = 48 << 20;

  private static final ContextKey<Execution> KEY = ContextKey.named("stepmesh-execution");

  private final ExecuteRequest request;
  private final Masks masks;
  private final Session session;
  private final Evidence evidence = new Evidence();
  private final Spans spans;
  private final CompletableFuture<Result> result = new CompletableFuture<>();
  private final CompletableFuture<Void> returned = new CompletableFuture<>();

  private OptionalLong began = OptionalLong.empty();
  private Timing timing;
  private Thread thread;
  private boolean cancelled;
  private boolean timedOut;
  private boolean ended;
  private boolean holdsRun;

  /** Starts the clock of an execution, whose span gets this name. */
  public Execution(ExecuteRequest request, String name) {
    this.request = request;
    masks = new Masks();
    session = new Session(request.getSessionMap(), masks);
    spans = new Spans(request.getTraceparent(), name, evidence);
    if (timeout().compareTo(Duration.ZERO) > 0) {
      unlessEndedAfter(timeout(), this::timeOut);
      unlessEndedAfter(timeout().plus(GRACE), () -> end(Verdict.PASSED, true, System.nanoTime()));
    }
  }

  /** Returns the execution that this thread works for. */
  public static Optional<Execution> current() {
    return Optional.ofNullable(Context.current().get(KEY));
  }

  public ExecuteRequest request() {
    return request;
  }

  public Session session() {
    return session;
  }

  public Evidence evidence() {
    return evidence;
  }

  public Masks masks() {
    return masks;
  }

  public Spans spans() {
    return spans;
  }

  public CompletableFuture<Result> result() {
    return result;
  }

  /** Completes when the team's code has returned. Only an abandoned result comes before that. */
  public CompletableFuture<Void> returned() {
    return returned;
  }

  /** Is known once there is a result. An abandoned handler counts as having ended then. */
  public synchronized Timing timing() {
    return timing;
  }

  /** Runs the handler on the calling thread, which is interrupted when the handler should stop. */
  public void run(Supplier<Verdict> handler) {
    Verdict verdict;
    begin();
    Scope scope = spans.context().with(KEY, this).makeCurrent();
    try (scope) {
      verdict = handler.get();
    } catch (Throwable e) {
      verdict = Verdict.failed(e);
    }
    long endedAt = System.nanoTime();
    unbind();
    // An interruption must not reach the thread's next handler.
    Thread.interrupted();
    returned.complete(null);
    end(verdict, false, endedAt);
  }

  /** Has the result ask for the per-instance hooks at the end of the run. */
  public synchronized void holdRun() {
    holdsRun = true;
  }

  /** Asks the handler to stop. */
  public synchronized void cancel() {
    cancelled = true;
    interrupt();
  }

  /** Says whether the execution was cancelled, or its time is up. */
  public synchronized boolean shouldStop() {
    return cancelled || timedOut;
  }

  private synchronized void timeOut() {
    timedOut = true;
    interrupt();
  }

  private void interrupt() {
    if (thread != null) {
      thread.interrupt();
    }
  }

  private synchronized void begin() {
    thread = Thread.currentThread();
    began = OptionalLong.of(System.nanoTime());
  }

  private synchronized void unbind() {
    thread = null;
  }

  private Duration timeout() {
    return Duration.ofSeconds(request.getTimeout().getSeconds(), request.getTimeout().getNanos());
  }

  private void unlessEndedAfter(Duration delay, Runnable action) {
    CompletableFuture<Boolean> due = new CompletableFuture<>();
    due.completeOnTimeout(true, delay.toMillis(), TimeUnit.MILLISECONDS)
        .thenAccept(
            late -> {
              if (late) {
                action.run();
              }
            });
    result.thenRun(() -> due.complete(false));
  }

  private void end(Verdict verdict, boolean abandoned, long endedAt) {
    Result.Builder made;
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
      // A handler that is still waiting for its thread has not run at all.
      timing = new Timing(began.orElse(endedAt), endedAt);
      made = judge(verdict, abandoned);
    }
    result.complete(complete(made));
  }

  private Result.Builder judge(Verdict verdict, boolean abandoned) {
    Result.Builder made =
        Result.newBuilder()
            .setOutcome(verdict.outcome())
            .setAbandoned(abandoned)
            .setMessage(verdict.message())
            .setErrorType(verdict.errorType())
            .setStack(verdict.stack());
    if (holdsRun) {
      made.getRunHoldBuilder().setHeld(true).setVersion(1);
    }
    if (timedOut || abandoned) {
      made.setOutcome(Outcome.OUTCOME_TIMED_OUT)
          .setMessage(timeoutMessage(verdict.message(), abandoned));
      if (abandoned && thread != null) {
        made.setStack(Stacks.of(thread.getStackTrace()));
      }
    } else if (cancelled && verdict.interrupted()) {
      made.setOutcome(Outcome.OUTCOME_CANCELLED);
    }
    return made;
  }

  private String timeoutMessage(String said, boolean abandoned) {
    String message =
        "the step took longer than its timeout of "
            + timeout().toString().substring(2).toLowerCase(Locale.ROOT);
    if (abandoned) {
      return message + ". Its handler has not returned, and may still have an effect";
    }
    return message + (said.isEmpty() ? ", and then ended with no error" : ": " + said);
  }

  private Result complete(Result.Builder made) {
    session.close(made);
    made.setMessage(Texts.cut(made.getMessage(), MAX_MESSAGE_BYTES));
    made.setStack(Texts.cut(made.getStack(), MAX_MESSAGE_BYTES));
    List<ResultOuterClass.Span> finished = spans.close(made);
    made.setEvidence(evidence.collect().addAllSpans(finished));
    masks.addTo(made);
    Result whole = made.build();
    if (whole.getSerializedSize() <= MAX_RESULT_BYTES) {
      return whole;
    }
    return made.setEvidence(
            ResultOuterClass.Evidence.newBuilder()
                .addNotes("the step's logs, spans and attachments were too large to keep"))
        .build();
  }
}
