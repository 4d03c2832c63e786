package io.github.stepmesh.cucumber;

import io.github.stepmesh.cucumber.Configuration.Layer;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the configuration as Cucumber's engine for the JUnit Platform does. */
final class PlatformRunners {
  private static final String API = "org.junit.platform.suite.api.";
  private static final String MARKER = "io.cucumber.junit.platform.engine.Cucumber";
  private static final Pattern TOKEN =
      Pattern.compile("(?i)\\b(?:any|none)\\(\\)|[()!&|]|[^\\s()!&|]+");

  private PlatformRunners() {}

  static Optional<Runner> of(Class<?> type, Annotations annotations, Configuration configuration) {
    if (!annotations.has(MARKER) && !isCucumberSuite(annotations)) {
      return Optional.empty();
    }
    List<Layer> layers = layers(type, annotations, configuration);
    List<String> features = new ArrayList<>(selected(annotations));
    features.addAll(list(layers, Configuration.FEATURES));
    Selection selection = select(layers).and(junitTags(type, annotations));
    return Optional.of(
        new Runner(type.getName(), list(layers, Configuration.GLUE), features, selection));
  }

  private static boolean isCucumberSuite(Annotations annotations) {
    if (!annotations.has(API + "Suite")
        || annotations.nearestValues(API + "ExcludeEngines").contains("cucumber")) {
      return false;
    }
    if (annotations.has(API + "IncludeEngines")) {
      return annotations.nearestValues(API + "IncludeEngines").contains("cucumber");
    }
    return Stream.of("SelectClasspathResource", "SelectDirectories", "SelectFile")
            .anyMatch(selector -> annotations.has(API + selector))
        || parameters(annotations).keySet().stream().anyMatch(key -> key.startsWith("cucumber."));
  }

  private static List<String> selected(Annotations annotations) {
    if (Stream.of("Select", "SelectUris", "SelectModules")
        .anyMatch(a -> annotations.has(API + a))) {
      // These may reach any file.
      return List.of("classpath:");
    }
    return Stream.of(
            annotations.values(API + "SelectClasspathResource").stream()
                .map(name -> "classpath:" + name),
            annotations.values(API + "SelectPackages").stream()
                .map(name -> "classpath:" + name.replace('.', '/')),
            annotations.values(API + "SelectDirectories").stream(),
            annotations.values(API + "SelectFile").stream())
        .flatMap(paths -> paths)
        .toList();
  }

  private static Map<String, String> parameters(Annotations annotations) {
    Map<String, String> parameters = new HashMap<>();
    for (Annotation parameter : annotations.named(API + "ConfigurationParameter")) {
      parameters.putIfAbsent(
          (String) Annotations.attribute(parameter, "key"),
          (String) Annotations.attribute(parameter, "value"));
    }
    return parameters;
  }

  /** The strongest comes first. The engine reads neither cucumber.properties nor variables. */
  private static List<Layer> layers(
      Class<?> type, Annotations annotations, Configuration configuration) {
    List<Layer> layers = new ArrayList<>();
    for (String resource : annotations.values(API + "ConfigurationParametersResource")) {
      layers.add(0, Layer.ofResource(resource));
    }
    layers.add(0, new Layer(type.getSimpleName(), parameters(annotations)));
    if (!annotations.has(API + "DisableParentConfigurationParameters")) {
      layers.add(configuration.system());
      layers.add(configuration.platformFile());
    }
    return layers;
  }

  private static Optional<Layer> deciding(List<Layer> layers, String key) {
    return layers.stream().filter(layer -> layer.get(key).isPresent()).findFirst();
  }

  private static List<String> list(List<Layer> layers, String key) {
    return deciding(layers, key).map(layer -> layer.list(key)).orElse(List.of());
  }

  /** Each of the two filters comes from the strongest place that sets it. */
  static Selection select(List<Layer> layers) {
    Selection byTags =
        deciding(layers, Configuration.TAGS)
            .map(
                layer ->
                    Selection.of(
                        layer.source(), layer.properties().get(Configuration.TAGS), List.of()))
            .orElse(Selection.ALL);
    Selection byName =
        deciding(layers, Configuration.NAME)
            .map(
                layer ->
                    Selection.of(
                        layer.source(), "", names(layer.properties().get(Configuration.NAME))))
            .orElse(Selection.ALL);
    return byTags.and(byName);
  }

  /** In Cucumber 7, the engine matches the whole name. */
  private static List<String> names(String regex) {
    return List.of(Release.is(7) ? Regexes.anchored(regex) : regex);
  }

  private static Selection junitTags(Class<?> type, Annotations annotations) {
    String included = anyOf(annotations.nearestValues(API + "IncludeTags"));
    String excluded = anyOf(annotations.nearestValues(API + "ExcludeTags"));
    String notExcluded = excluded.isEmpty() ? "" : "not (" + excluded + ")";
    return Selection.of(
        type.getSimpleName(), Selection.join("and", List.of(included, notExcluded)), List.of());
  }

  private static String anyOf(List<String> expressions) {
    return Selection.join("or", expressions.stream().map(PlatformRunners::translate).toList());
  }

  /** Writes a tag expression of JUnit's as one of Cucumber's. */
  private static String translate(String expression) {
    return TOKEN
        .matcher(expression)
        .results()
        .map(MatchResult::group)
        .map(PlatformRunners::translateToken)
        .collect(Collectors.joining(" "));
  }

  private static String translateToken(String token) {
    if (token.endsWith("()")) {
      // Cucumber has no word for these. They are refused later, if this runner is one that counts.
      return token.toLowerCase(Locale.ROOT);
    }
    return switch (token) {
      case "(", ")" -> token;
      case "!" -> "not";
      case "&" -> "and";
      case "|" -> "or";
      default -> "@" + token.replace("\\", "\\\\");
    };
  }
}
