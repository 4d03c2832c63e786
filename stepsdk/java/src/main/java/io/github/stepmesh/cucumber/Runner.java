package io.github.stepmesh.cucumber;

import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Optional;

/**
 * One of the team's own ways to run Cucumber.
 *
 * @param glue its packages, or none for the whole class path
 * @param features its paths, as Cucumber reads them
 */
record Runner(String name, List<String> glue, List<String> features, Selection selection) {
  /** Returns nothing for a class that does not run Cucumber. */
  static Optional<Runner> of(Class<?> type, Configuration configuration) {
    if (Modifier.isAbstract(type.getModifiers())) {
      return Optional.empty();
    }
    Annotations annotations = new Annotations(type);
    return PlatformRunners.of(type, annotations, configuration)
        .or(() -> ClassicRunners.of(type, annotations, configuration));
  }

  String simpleName() {
    return name.replaceFirst(".*[.$]", "");
  }

  /** Says whether it only repeats the failures that another runner has written to a file. */
  boolean onlyReruns() {
    return !features.isEmpty()
        && features.stream().allMatch(path -> path.startsWith("@") || path.endsWith(".txt"));
  }
}
