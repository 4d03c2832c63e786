package io.github.stepmesh.execution;

import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.Objects;
import stepmesh.step.v1.ResultOuterClass.Outcome;

/**
 * How a handler ended, before its timeout or a cancellation is taken into account.
 *
 * @param interrupted it failed because its thread was interrupted
 */
public record Verdict(
    Outcome outcome, String message, String errorType, String stack, boolean interrupted) {
  public static final Verdict PASSED = of(Outcome.OUTCOME_PASSED, "");
  public static final Verdict NOT_STARTED =
      new Verdict(Outcome.OUTCOME_FAILED, "it was stopped before it started", "", "", true);

  private static final List<Outcome> BY_WEIGHT =
      List.of(
          Outcome.OUTCOME_PASSED,
          Outcome.OUTCOME_SKIPPED,
          Outcome.OUTCOME_PENDING,
          Outcome.OUTCOME_FAILED);

  /** Returns a verdict that has no error behind it. */
  public static Verdict of(Outcome outcome, String message) {
    return new Verdict(outcome, Objects.toString(message, ""), "", "", false);
  }

  /** Returns the verdict on a handler that threw. */
  public static Verdict failed(Throwable error) {
    List<Throwable> causes = Stacks.causes(error);
    String message = Objects.toString(error.getMessage(), "").strip();
    return new Verdict(
        Outcome.OUTCOME_FAILED,
        message.isEmpty() ? error.getClass().getName() : message,
        error.getClass().getName(),
        Stacks.of(causes),
        causes.stream().anyMatch(Verdict::isInterruption));
  }

  private static boolean isInterruption(Throwable e) {
    return e instanceof InterruptedException
        || e instanceof ClosedByInterruptException
        || (e instanceof InterruptedIOException && !(e instanceof SocketTimeoutException));
  }

  public boolean passed() {
    return outcome == Outcome.OUTCOME_PASSED;
  }

  /** Returns the worse of two verdicts. Of two failures it keeps both messages. */
  public Verdict and(Verdict next) {
    if (outcome == Outcome.OUTCOME_FAILED && next.outcome == outcome) {
      return new Verdict(
          outcome,
          message + "\n" + next.message,
          errorType,
          stack + "\n" + next.stack,
          interrupted && next.interrupted);
    }
    return BY_WEIGHT.indexOf(next.outcome) > BY_WEIGHT.indexOf(outcome) ? next : this;
  }
}
