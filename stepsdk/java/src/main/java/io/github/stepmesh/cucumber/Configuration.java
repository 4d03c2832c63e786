package io.github.stepmesh.cucumber;

import io.cucumber.core.options.CucumberProperties;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The places outside a runner's class from which Cucumber takes its properties. */
record Configuration(Layer cucumberFile, Layer platformFile, Layer variables, Layer system) {
  static final String TAGS = "cucumber.filter.tags";
  static final String NAME = "cucumber.filter.name";
  static final String GLUE = "cucumber.glue";
  static final String FEATURES = "cucumber.features";

  /** One such place. */
  record Layer(String source, Map<String, String> properties) {
    static Layer ofResource(String name) {
      Properties read = new Properties();
      try (InputStream in = Layer.class.getClassLoader().getResourceAsStream(name)) {
        if (in != null) {
          read.load(in);
        }
      } catch (IOException e) {
        throw new UncheckedIOException("reading " + name, e);
      }
      return new Layer(
          name,
          read.stringPropertyNames().stream()
              .collect(Collectors.toMap(key -> key, read::getProperty)));
    }

    Optional<String> get(String key) {
      return Optional.ofNullable(properties.get(key));
    }

    /** Reads a property whose values stand between commas. */
    List<String> list(String key) {
      return Stream.of(get(key).orElse("").split(","))
          .map(String::strip)
          .filter(value -> !value.isEmpty())
          .toList();
    }

    /** Returns nothing if neither filter is set here. */
    Optional<Selection> selection() {
      String tags = Objects.toString(properties.get(TAGS), "");
      List<String> names = get(NAME).filter(name -> !name.isEmpty()).stream().toList();
      if (tags.isEmpty() && names.isEmpty()) {
        return Optional.empty();
      }
      return Optional.of(Selection.of(source, tags, names));
    }
  }

  static Configuration read() {
    return new Configuration(
        new Layer("cucumber.properties", CucumberProperties.fromPropertiesFile()),
        Layer.ofResource("junit-platform.properties"),
        new Layer("the host's environment", CucumberProperties.fromEnvironment()),
        new Layer("the host's system properties", CucumberProperties.fromSystemProperties()));
  }
}
