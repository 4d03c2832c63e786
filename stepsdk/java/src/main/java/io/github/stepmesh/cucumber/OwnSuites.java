package io.github.stepmesh.cucumber;

import io.cucumber.core.feature.GluePath;
import io.cucumber.tagexpressions.TagExpressionParser;
import io.github.stepmesh.cucumber.Configuration.Layer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stepmesh.step.v1.ManifestOuterClass.FeatureFile;
import stepmesh.step.v1.ManifestOuterClass.OwnSuite;

/** Finds out what the team's own runner leaves out, so that the coordinator does not run it. */
final class OwnSuites {
  private final Configuration configuration;
  private final List<String> glue;
  private final List<Runner> runners;
  private final Selection selection;

  OwnSuites(TeamOptions options, Configuration configuration) {
    this.configuration = configuration;
    glue = packages(new Layer("", options.cucumber()).list(Configuration.GLUE));
    List<String> named = options.runners();
    runners = named.isEmpty() ? find() : named.stream().map(this::load).toList();
    selection =
        runners.stream()
            .map(Runner::selection)
            .reduce(Selection::or)
            .orElseGet(this::withoutRunner);
  }

  /**
   * Says whether the runner could leave out anything, be it of a file that is yet to be written.
   */
  boolean mayLeaveOut() {
    return !selection.isAll() || hasPaths();
  }

  private boolean hasPaths() {
    return !runners.isEmpty() && runners.stream().noneMatch(runner -> runner.features().isEmpty());
  }

  private static List<String> packages(List<String> glue) {
    return glue.stream()
        .map(path -> GluePath.parse(path).getSchemeSpecificPart())
        .map(path -> path.replaceAll("^/+|/+$", "").replace('/', '.'))
        .toList();
  }

  /** Reads the feature files. Returns nothing if the runner leaves nothing out. */
  Optional<OwnSuite> now() {
    List<String> files = TeamFiles.featureHashes(featurePaths(runners));
    Set<String> leftOut = outsidePaths(runners, files);
    if (selection.isAll() && leftOut.isEmpty()) {
      return Optional.empty();
    }
    Set<String> sources = new LinkedHashSet<>(selection.sources());
    if (!leftOut.isEmpty()) {
      runners.forEach(runner -> sources.add(runner.simpleName()));
    }
    String source = String.join(" and ", sources);
    check(selection, source);
    OwnSuite.Builder suite =
        OwnSuite.newBuilder()
            .setSource(source)
            .setTags(selection.tags())
            .addAllNames(selection.names());
    for (String hash : files) {
      suite.addFiles(FeatureFile.newBuilder().setSha256(hash).setLeftOut(leftOut.contains(hash)));
    }
    return Optional.of(suite.build());
  }

  private Runner load(String name) {
    try {
      return Runner.of(OwnSuites.class.getClassLoader().loadClass(name), configuration)
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "--runner " + name + " is no class that runs Cucumber"));
    } catch (ClassNotFoundException e) {
      throw new IllegalArgumentException("--runner " + name + " is not on the class path");
    }
  }

  /**
   * Only the build knows which of several runners it starts, and another may be for emergencies.
   */
  private List<Runner> find() {
    List<Runner> runners =
        TeamFiles.classes(glue).stream()
            .flatMap(type -> Runner.of(type, configuration).stream())
            .filter(runner -> usesGlue(runner) && !runner.onlyReruns())
            .sorted(Comparator.comparing(Runner::name))
            .toList();
    if (runners.stream()
        .allMatch(runner -> runner.selection().selectsAs(runners.get(0).selection()))) {
      return runners;
    }
    throw new IllegalArgumentException(
        "these runners select different scenarios, so name with --runner each one that is to count:"
            + runners.stream().map(OwnSuites::describe).collect(Collectors.joining()));
  }

  private static String describe(Runner runner) {
    Selection selection = runner.selection();
    String names = selection.names().isEmpty() ? "" : " named " + selection.names();
    String selects = selection.isAll() ? "all" : selection.tags() + names;
    return "\n  " + runner.name() + ": " + selects.strip();
  }

  private boolean usesGlue(Runner runner) {
    List<String> own = runner.glue().isEmpty() ? List.of("") : packages(runner.glue());
    return own.stream()
        .anyMatch(a -> glue.stream().anyMatch(b -> contains(a, b) || contains(b, a)));
  }

  private static boolean contains(String outer, String inner) {
    return outer.isEmpty() || (inner + ".").startsWith(outer + ".");
  }

  /** Either kind of runner may be the team's, so what either would leave out stays out. */
  private Selection withoutRunner() {
    Selection classic = ClassicRunners.select(Selection.ALL, configuration);
    if (configuration.platformFile().selection().isEmpty()) {
      return classic;
    }
    return PlatformRunners.select(List.of(configuration.system(), configuration.platformFile()))
        .and(classic);
  }

  /**
   * Returns the files that no runner's paths reach. A path with no file here, as in another working
   * folder, might stand for any of them.
   */
  private Set<String> outsidePaths(List<Runner> runners, List<String> files) {
    if (!hasPaths()) {
      return Set.of();
    }
    Set<String> outside = new HashSet<>(files);
    for (String path : configuredPaths(runners)) {
      List<String> reached = TeamFiles.featureHashesUnder(path);
      if (reached.isEmpty()) {
        return Set.of();
      }
      reached.forEach(outside::remove);
    }
    return outside;
  }

  private List<String> featurePaths(List<Runner> runners) {
    Stream<String> besideGlue = glue.stream().map(name -> "classpath:" + name.replace('.', '/'));
    return Stream.concat(configuredPaths(runners).stream(), besideGlue).toList();
  }

  private List<String> configuredPaths(List<Runner> runners) {
    List<String> paths = new ArrayList<>();
    runners.forEach(runner -> paths.addAll(runner.features()));
    Stream.of(
            configuration.cucumberFile(),
            configuration.platformFile(),
            configuration.variables(),
            configuration.system())
        .forEach(layer -> paths.addAll(layer.list(Configuration.FEATURES)));
    return paths;
  }

  /**
   * A filter that cannot be passed on stops start-up, as the team's scenarios would run without it.
   */
  private static void check(Selection selection, String source) {
    for (String function : List.of("any()", "none()")) {
      if (selection.tags().contains(function)) {
        throw new IllegalArgumentException(
            source
                + " selects by "
                + function
                + ", which Cucumber's tag expressions cannot say. Name the tags");
      }
    }
    try {
      TagExpressionParser.parse(selection.tags());
      selection.names().forEach(Pattern::compile);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "the filter in " + source + " is not valid: " + e.getMessage());
    }
    for (String name : selection.names()) {
      Optional<String> foreign = Regexes.foreignPart(name);
      if (foreign.isPresent()) {
        throw new IllegalArgumentException(
            "the name filter in %s has `%s`, which Stepmesh does not read as Java does. Write it another way"
                .formatted(source, foreign.get()));
      }
    }
  }
}
