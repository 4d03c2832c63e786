package io.github.stepmesh.cucumber;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.cucumber.core.backend.HookDefinition;
import io.cucumber.core.backend.Located;
import io.cucumber.core.backend.ParameterInfo;
import io.cucumber.core.backend.ParameterTypeDefinition;
import io.cucumber.core.backend.StepDefinition;
import io.cucumber.cucumberexpressions.CucumberExpressionException;
import io.cucumber.cucumberexpressions.Expression;
import io.cucumber.cucumberexpressions.Group;
import io.cucumber.cucumberexpressions.RegularExpression;
import io.cucumber.cucumberexpressions.UndefinedParameterTypeException;
import io.cucumber.datatable.DataTable;
import io.cucumber.docstring.DocString;
import io.cucumber.tagexpressions.TagExpressionParser;
import io.github.stepmesh.host.StepsFiles;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import stepmesh.step.v1.ManifestOuterClass;
import stepmesh.step.v1.ManifestOuterClass.Hook;
import stepmesh.step.v1.ManifestOuterClass.HookKind;
import stepmesh.step.v1.ManifestOuterClass.Location;
import stepmesh.step.v1.ManifestOuterClass.Manifest;
import stepmesh.step.v1.ManifestOuterClass.Need;
import stepmesh.step.v1.ManifestOuterClass.PatternKind;

/**
 * Writes the glue's definitions as a manifest, and names each one that does not carry over exactly.
 */
final class Catalog {
  static final String BEGIN = "cucumber-before";
  static final String END = "cucumber-after";
  static final String END_RUN = "cucumber-after-all";

  private static final int MAX_PATTERN_BYTES = 4096;
  private static final List<String> DECIMALS = List.of("float", "double", "bigdecimal");

  private final TeamOptions options;
  private final Consumer<String> warnings;
  private final Sources sources = new Sources();
  private final Manifest.Builder manifest = Manifest.newBuilder();
  private final Map<String, String> keysById = new HashMap<>();
  private final Set<String> typesLeftOut = new HashSet<>();
  private final Types types;

  Catalog(
      Definitions definitions,
      OwnSuites ownSuites,
      TeamOptions options,
      Consumer<String> warnings) {
    this.options = options;
    this.warnings = warnings;
    check(definitions);
    types = new Types(definitions, options.locale());
    manifest
        .setTeam(options.team())
        .setContact(options.contact())
        .setVersion(options.version())
        .addAllStepsFiles(StepsFiles.read(options.steps()))
        .setPlainNumbers(true)
        .setRunner("cucumber-jvm")
        .setKeepsState(true);
    ownSuites.now().ifPresent(manifest::setOwnSuite);
    addHook(
        BEGIN, HookKind.HOOK_KIND_BEFORE_SCENARIO, "Cucumber's @Before hooks", definitions.before);
    addHook(END, HookKind.HOOK_KIND_AFTER_SCENARIO, "Cucumber's @After hooks", definitions.after);
    manifest.getHooksBuilder(0).setReadsFeature(ownSuites.mayLeaveOut());
    if (!definitions.afterAll.isEmpty()) {
      addHook(
          END_RUN,
          HookKind.HOOK_KIND_AFTER_RUN,
          "Cucumber's @AfterAll hooks",
          definitions.afterAll);
      manifest.getHooksBuilder(2).setPerInstance(true);
    }
    inSourceOrder(definitions.parameterTypes).forEach(this::addType);
    inSourceOrder(definitions.steps).forEach(this::addStep);
    if (manifest().getSerializedSize() > StepsFiles.MAX_MANIFEST_BYTES) {
      throw new IllegalArgumentException("the manifest is larger than its limit of 8 MiB");
    }
  }

  Manifest manifest() {
    return manifest.build();
  }

  /** Finds a published step among one scenario's definitions. */
  StepDefinition find(String id, Definitions definitions) {
    return definitions.steps.stream()
        .filter(step -> key(step).equals(keysById.get(id)))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "the glue did not register " + keysById.get(id) + " for this scenario"));
  }

  private static String key(StepDefinition step) {
    return "`" + step.getPattern() + "` of " + step.getLocation();
  }

  private void check(Definitions definitions) {
    // A team of composite steps needs no glue, or only the parameter types of its headings.
    boolean onlyComposites =
        !options.steps().isEmpty()
            && (!options.cucumber().containsKey("cucumber.glue")
                || !definitions.parameterTypes.isEmpty());
    if (definitions.steps.isEmpty() && !onlyComposites) {
      throw new IllegalArgumentException(
          "found no steps in "
              + options.cucumber().get("cucumber.glue")
              + "; check --glue and the class path");
    }
    for (String pattern : options.repeatable()) {
      if (definitions.steps.stream().noneMatch(step -> step.getPattern().equals(pattern))) {
        throw new IllegalArgumentException(
            "--repeatable names `" + pattern + "`, and no step has that pattern");
      }
    }
    checkShared(definitions.steps);
    Stream.of(definitions.before, definitions.after, definitions.beforeStep, definitions.afterStep)
        .flatMap(List::stream)
        .forEach(this::checkTags);
  }

  private void checkShared(List<StepDefinition> steps) {
    if (options.sharesAll() && steps.isEmpty()) {
      throw new IllegalArgumentException("--shared marks nothing, as the glue has no steps");
    }
    for (String library : options.shared()) {
      if (steps.stream().noneMatch(step -> Sources.isIn(step, library))) {
        throw new IllegalArgumentException(
            "--shared=" + library + " marks nothing, as no step is in such a package or class");
      }
    }
  }

  private void checkTags(HookDefinition hook) {
    try {
      TagExpressionParser.parse(hook.getTagExpression());
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(sources.place(hook) + ": " + e.getMessage());
    }
  }

  /** Reflection lists methods in no fixed order, and the same build must have the same manifest. */
  private <T extends Located> List<T> inSourceOrder(List<T> definitions) {
    Map<T, Location> at =
        definitions.stream()
            .collect(Collectors.toMap(Function.identity(), sources::locate, (a, b) -> a));
    return definitions.stream()
        .sorted(
            Comparator.comparing(
                at::get, Comparator.comparing(Location::getFile).thenComparing(Location::getLine)))
        .toList();
  }

  private int order() {
    return manifest.getHooksCount()
        + manifest.getParameterTypesCount()
        + manifest.getPatternsCount();
  }

  private void addHook(String id, HookKind kind, String name, List<? extends Located> own) {
    Hook.Builder hook = Hook.newBuilder().setId(id).setKind(kind).setName(name).setOrder(order());
    inSourceOrder(own).stream().findFirst().map(sources::locate).ifPresent(hook::setLocation);
    manifest.addHooks(hook);
  }

  private void addType(ParameterTypeDefinition definition) {
    String name = definition.parameterType().getName();
    List<String> regexes = definition.parameterType().getRegexps();
    Consumer<String> warn =
        text ->
            warnings.accept(sources.place(definition) + ": parameter type {" + name + "} " + text);
    Optional<String> foreign =
        regexes.stream().flatMap(regex -> Regexes.foreignPart(regex).stream()).findFirst();
    if (foreign.isPresent()) {
      warn.accept(leftOut(foreign.get()));
      typesLeftOut.add(name);
      return;
    }
    regexes.stream()
        .flatMap(regex -> Regexes.asciiOnlyPart(regex).stream())
        .findFirst()
        .ifPresent(
            part ->
                warn.accept(
                    "has "
                        + part
                        + ", which knows only ASCII in Stepmesh. Write a class such as [0-9] or \\p{L}"));
    manifest.addParameterTypes(
        ManifestOuterClass.ParameterType.newBuilder()
            .setName(name)
            .addAllRegularExpressions(regexes)
            .setLocation(sources.locate(definition))
            .setOrder(order()));
  }

  private static String leftOut(String part) {
    return "is left out, as Stepmesh does not read `"
        + part
        + "` as Java does. Write it another way";
  }

  private void addStep(StepDefinition step) {
    String named = sources.place(step) + ": step `" + step.getPattern() + "` ";
    Consumer<String> warn = text -> warnings.accept(named + text);
    ManifestOuterClass.Pattern.Builder pattern =
        ManifestOuterClass.Pattern.newBuilder()
            .setKind(PatternKind.PATTERN_KIND_CUCUMBER_EXPRESSION)
            .setSource(step.getPattern());
    try {
      Expression expression = types.expression(step);
      if (carryOver(expression, pattern, warn)) {
        int captured = Group.parse(expression.getRegexp()).size();
        setNeeds(pattern, step.parameterInfos(), captured);
        Keys.declare(step, pattern, captured, named);
        publish(step, pattern, expression.getRegexp().pattern());
      }
    } catch (UndefinedParameterTypeException e) {
      warn.accept("uses the unknown parameter type {" + e.getUndefinedParameterTypeName() + "}");
      publish(step, pattern, "");
    } catch (CucumberExpressionException | PatternSyntaxException e) {
      throw new IllegalArgumentException(named + "is not valid: " + e.getMessage());
    }
  }

  private boolean carryOver(
      Expression expression, ManifestOuterClass.Pattern.Builder pattern, Consumer<String> warn) {
    Optional<String> obstacle;
    if (expression instanceof RegularExpression) {
      pattern
          .setKind(PatternKind.PATTERN_KIND_REGULAR_EXPRESSION)
          .setSource(Regexes.anchored(expression.getSource()));
      obstacle = Regexes.foreignPart(expression.getSource()).map(Catalog::leftOut);
      if (Regexes.foldsBeyondAscii(expression.getSource())) {
        warn.accept(
            "ignores the case of all letters in Stepmesh, and only of ASCII in Java. A text that Java does not match fails");
      }
    } else {
      obstacle =
          firstUsed(typesLeftOut, expression)
              .map(type -> "is left out with its parameter type {" + type + "}");
      firstUsed(DECIMALS, expression)
          .ifPresent(
              type ->
                  warn.accept(
                      "has {"
                          + type
                          + "}, which in Stepmesh matches 1000.5, never 1,000.5, and 1000,5 only in a file whose language has a decimal comma"));
    }
    if (pattern.getSourceBytes().size() > MAX_PATTERN_BYTES) {
      obstacle = Optional.of("is left out, as it has more than " + MAX_PATTERN_BYTES + " bytes");
    }
    obstacle.ifPresent(warn);
    return obstacle.isEmpty();
  }

  private static Optional<String> firstUsed(Collection<String> typeNames, Expression expression) {
    String unescaped = expression.getSource().replaceAll("\\\\.", "");
    return typeNames.stream().filter(name -> unescaped.contains("{" + name + "}")).findFirst();
  }

  /** Most types can be made from a table or from a doc string, and then the need stays open. */
  private static void setNeeds(
      ManifestOuterClass.Pattern.Builder pattern, List<ParameterInfo> parameters, int captured) {
    if (parameters.size() > captured + 1) {
      pattern.setTable(Need.NEED_REQUIRED).setDocString(Need.NEED_REQUIRED);
    } else if (parameters.size() <= captured) {
      pattern.setTable(Need.NEED_NONE).setDocString(Need.NEED_NONE);
    } else if (parameters.get(captured).getType() == DataTable.class) {
      pattern.setTable(Need.NEED_REQUIRED).setDocString(Need.NEED_NONE);
    } else if (parameters.get(captured).getType() == DocString.class) {
      pattern.setTable(Need.NEED_NONE).setDocString(Need.NEED_REQUIRED);
    }
  }

  /** Derives the id from what the pattern means, so that the next build has the same one. */
  private void publish(
      StepDefinition step, ManifestOuterClass.Pattern.Builder pattern, String regex) {
    String id =
        Hashing.sha256()
            .hashString(pattern.getSource() + "\n" + regex, UTF_8)
            .toString()
            .substring(0, 16);
    while (keysById.putIfAbsent(id, key(step)) != null) {
      id += "'";
    }
    manifest.addPatterns(
        pattern
            .setId(id)
            .setLocation(sources.locate(step))
            .setOrder(order())
            .setShared(
                options.sharesAll()
                    || options.shared().stream().anyMatch(library -> Sources.isIn(step, library)))
            .setRepeatable(
                options.repeatable().contains(step.getPattern())
                    || Sources.isMarkedRepeatable(step)));
  }
}
