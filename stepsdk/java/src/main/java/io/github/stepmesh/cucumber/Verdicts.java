package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.CucumberInvocationTargetException;
import io.cucumber.core.backend.Pending;
import io.github.stepmesh.execution.Verdict;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import stepmesh.step.v1.ResultOuterClass.Outcome;

/** Reads what the team's code throws as Cucumber does. */
final class Verdicts {
  private static final Set<String> SKIPPING =
      Set.of(
          "org.junit.AssumptionViolatedException",
          "org.junit.internal.AssumptionViolatedException",
          "org.opentest4j.TestAbortedException",
          "org.testng.SkipException");

  private Verdicts() {}

  static Verdict of(Runnable code) {
    try {
      code.run();
      return Verdict.PASSED;
    } catch (CucumberInvocationTargetException e) {
      return thrown(Versions.thrown(e));
    } catch (Throwable e) {
      return thrown(e);
    }
  }

  private static Verdict thrown(Throwable error) {
    if (error.getClass().isAnnotationPresent(Pending.class)) {
      return Verdict.of(Outcome.OUTCOME_PENDING, error.getMessage());
    }
    boolean skips =
        Stream.<Class<?>>iterate(error.getClass(), Objects::nonNull, Class::getSuperclass)
            .map(Class::getName)
            .anyMatch(SKIPPING::contains);
    return skips ? Verdict.of(Outcome.OUTCOME_SKIPPED, error.getMessage()) : Verdict.failed(error);
  }
}
