package io.github.stepmesh.cucumber;

import io.cucumber.core.options.CucumberProperties;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * What the command line says.
 *
 * @param cucumber Cucumber's own properties, such as cucumber.glue
 * @param runners the classes whose filters count, or none to look for them
 * @param repeatable patterns, as they are written in the glue
 * @param steps the .steps files to publish, and folders of them
 * @param sharesAll whether every step is shared
 * @param shared the packages and classes whose steps are shared
 */
public record TeamOptions(
    String team,
    String contact,
    String version,
    Locale locale,
    Map<String, String> cucumber,
    List<String> runners,
    Set<String> repeatable,
    List<String> steps,
    boolean sharesAll,
    List<String> shared,
    boolean printManifest) {
  public static final String USAGE =
      """
      usage: java -cp CLASSPATH io.github.stepmesh.Main --team NAME --glue PACKAGE [OPTION...]

        --glue PACKAGE           where the glue is; may be repeated. By default cucumber.glue
        --object-factory CLASS   if there are several. By default cucumber.object-factory
        --runner CLASS           the runner whose filters count, if they differ; may be repeated
        --repeatable PATTERN     running this step twice does no harm; may be repeated
        --steps FILE             a .steps file to publish, or a folder of them; may be repeated
        --shared                 mark all steps as shared with other teams
        --shared=PACKAGE         mark only those of a package or a class; may be repeated
        --language CODE          that of numbers in tables and regexes. By default en
        --contact TEXT           whom to call about these steps
        --component-version TEXT the version of the component that the steps drive
        --manifest               print the team's manifest, and exit
      """;

  private static final Set<String> WITH_VALUE =
      Set.of(
          "--team",
          "--glue",
          "--object-factory",
          "--runner",
          "--repeatable",
          "--steps",
          "--language",
          "--contact",
          "--component-version");
  private static final Set<String> WITHOUT_VALUE = Set.of("--shared", "--manifest");
  private static final String SHARED_FROM = "--shared=";
  private static final int MAX_NAME = 63;

  /**
   * Reads the arguments, over cucumber.properties and Cucumber's variables and system properties.
   */
  public static TeamOptions parse(String... args) {
    Map<String, List<String>> given = collect(args);
    String team = last(given, "--team", "");
    if (team.length() > MAX_NAME || !team.matches("[a-z0-9]+(-[a-z0-9]+)*")) {
      throw new IllegalArgumentException(
          "--team needs a name of up to "
              + MAX_NAME
              + " lower-case letters and digits, with single hyphens between them");
    }
    return new TeamOptions(
        team,
        last(given, "--contact", ""),
        last(given, "--component-version", ""),
        Locale.forLanguageTag(last(given, "--language", "en")),
        cucumber(given),
        given.getOrDefault("--runner", List.of()),
        Set.copyOf(given.getOrDefault("--repeatable", List.of())),
        given.getOrDefault("--steps", List.of()),
        given.containsKey("--shared"),
        given.getOrDefault(SHARED_FROM, List.of()),
        given.containsKey("--manifest"));
  }

  private static Map<String, List<String>> collect(String[] args) {
    Map<String, List<String>> given = new HashMap<>();
    for (Iterator<String> rest = List.of(args).iterator(); rest.hasNext(); ) {
      String word = rest.next();
      String name = word.startsWith(SHARED_FROM) ? SHARED_FROM : word;
      List<String> values = given.computeIfAbsent(name, unused -> new ArrayList<>());
      if (name.equals(SHARED_FROM)) {
        values.add(word.substring(SHARED_FROM.length()));
      } else if (WITH_VALUE.contains(name) && rest.hasNext()) {
        values.add(rest.next());
      } else if (!WITHOUT_VALUE.contains(name)) {
        throw new IllegalArgumentException(
            name + (WITH_VALUE.contains(name) ? " needs a value" : " is no option"));
      }
    }
    return given;
  }

  private static Map<String, String> cucumber(Map<String, List<String>> given) {
    Map<String, String> configured = CucumberProperties.create();
    Map<String, String> properties = new HashMap<>();
    properties.put(
        "cucumber.glue",
        given.containsKey("--glue")
            ? String.join(",", given.get("--glue"))
            : configured.get("cucumber.glue"));
    properties.put(
        "cucumber.object-factory",
        last(given, "--object-factory", configured.get("cucumber.object-factory")));
    for (String filter : List.of("included", "excluded")) {
      String key = "cucumber.glue." + filter + "-class-name-pattern";
      properties.put(key, configured.get(key));
    }
    // Cucumber would repeat its advice on speed for each scenario that loads the glue.
    properties.put("cucumber.glue.hint.enabled", "false");
    properties.values().removeIf(Objects::isNull);
    if (!properties.containsKey("cucumber.glue") && !given.containsKey("--steps")) {
      throw new IllegalArgumentException("--glue must name the package that has your steps");
    }
    return properties;
  }

  private static String last(Map<String, List<String>> given, String name, String otherwise) {
    return given.getOrDefault(name, List.of()).stream()
        .reduce((earlier, later) -> later)
        .orElse(otherwise);
  }
}
