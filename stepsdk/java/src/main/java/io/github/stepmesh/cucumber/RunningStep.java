package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.Step;
import java.util.Optional;
import stepmesh.step.v1.Service;

/**
 * What a step hook's {@code Step} shows. That came with Cucumber 7.34, so no other class may make
 * the JVM load the interface.
 */
record RunningStep(String getKeyword, String getText, int getLine) implements Step {
  /** The protocol has a keyword's meaning and not its text, and of lines only the scenario's. */
  static Optional<Step> of(Service.ExecuteRequest request, int line) {
    if (!request.hasStep()) {
      return Optional.empty();
    }
    Service.Step step = request.getStep();
    return Optional.of(new RunningStep(keyword(step), step.getText(), line));
  }

  private static String keyword(Service.Step step) {
    return switch (step.getKeywordType()) {
      case KEYWORD_TYPE_GIVEN -> "Given ";
      case KEYWORD_TYPE_WHEN -> "When ";
      case KEYWORD_TYPE_THEN -> "Then ";
      default -> "* ";
    };
  }
}
