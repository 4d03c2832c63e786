package io.github.stepmesh.cucumber;

import io.github.stepmesh.cucumber.Configuration.Layer;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads the configuration as Cucumber's command line does, and its runners for JUnit 4 and TestNG.
 */
final class ClassicRunners {
  private ClassicRunners() {}

  static Optional<Runner> of(Class<?> type, Annotations annotations, Configuration configuration) {
    List<Annotation> options =
        annotations.named(
            "io.cucumber.junit.CucumberOptions", "io.cucumber.testng.CucumberOptions");
    if (options.isEmpty() && !runsWithoutOptions(type, annotations)) {
      return Optional.empty();
    }
    Selection own =
        Selection.of(
            type.getSimpleName(),
            Selection.join("and", Annotations.texts(options, "tags")),
            Annotations.texts(options, "name"));
    List<String> glue = new ArrayList<>(Annotations.texts(options, "glue"));
    if (glue.isEmpty()) {
      glue.add(type.getPackageName());
    }
    glue.addAll(Annotations.texts(options, "extraGlue"));
    return Optional.of(
        new Runner(
            type.getName(),
            glue,
            Annotations.texts(options, "features"),
            select(own, configuration)));
  }

  private static boolean runsWithoutOptions(Class<?> type, Annotations annotations) {
    return annotations.values("org.junit.runner.RunWith").stream()
            .anyMatch(runner -> runner.contains("Cucumber"))
        || Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
            .anyMatch(
                parent ->
                    parent.getName().equals("io.cucumber.testng.AbstractTestNGCucumberTests"));
  }

  /** The strongest place that sets one of the two filters decides both. */
  static Selection select(Selection annotated, Configuration configuration) {
    return Stream.of(configuration.system(), configuration.variables())
        .map(Layer::selection)
        .flatMap(Optional::stream)
        .findFirst()
        .or(
            () ->
                annotated.isAll()
                    ? configuration.cucumberFile().selection()
                    : Optional.of(annotated))
        .orElse(Selection.ALL);
  }
}
