package io.github.stepmesh.cucumber;

import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import io.cucumber.tagexpressions.Expression;
import io.cucumber.tagexpressions.TagExpressionParser;
import io.github.stepmesh.execution.Verdict;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stepmesh.step.v1.ManifestOuterClass.FeatureFile;
import stepmesh.step.v1.ManifestOuterClass.OwnSuite;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.Service.Scenario;

/**
 * Applies the runner's filters to the team's files that are new or edited since start-up. The
 * manifest does not list those, so the coordinator takes them for another team's.
 */
final class ChangedFiles {
  private static final int MAX_TEXTS = 100_000;
  private static final Pattern TAG = Pattern.compile("@[^\\s()]+");
  private static final Verdict DROPPED =
      Verdict.of(
          Outcome.OUTCOME_STATE_LOST, "this process has dropped the feature's text at its limit");

  private record Changed(OwnSuite suite, FeatureFile file) {}

  private final OwnSuites ownSuites;
  private final OwnSuite published;

  /** By run and text. A text may come only with the first of its scenarios. */
  private final Map<List<String>, Supplier<Optional<Changed>>> texts =
      CacheBuilder.newBuilder()
          .maximumSize(MAX_TEXTS)
          .<List<String>, Supplier<Optional<Changed>>>build()
          .asMap();

  ChangedFiles(OwnSuites ownSuites, OwnSuite published) {
    this.ownSuites = ownSuites;
    this.published = published;
  }

  /** Returns at once. The check may read files, and passes if the scenario is to run. */
  Supplier<Verdict> checkFor(Scenario scenario) {
    if (scenario.getFeature().getTextHash().isEmpty()) {
      return () -> Verdict.PASSED;
    }
    List<String> key = List.of(scenario.getRunId(), scenario.getFeature().getTextHash());
    if (!scenario.getFeature().getText().isEmpty()) {
      String hash = TeamFiles.hashOf(scenario.getFeature().getText());
      texts.putIfAbsent(key, Suppliers.memoize(() -> find(hash)));
    }
    Supplier<Optional<Changed>> changed = texts.get(key);
    if (changed == null) {
      return () -> DROPPED;
    }
    return () -> changed.get().map(found -> judge(found, scenario)).orElse(Verdict.PASSED);
  }

  private Optional<Changed> find(String hash) {
    if (fileOf(published, hash).isPresent()) {
      return Optional.empty();
    }
    return ownSuites
        .now()
        .flatMap(suite -> fileOf(suite, hash).map(file -> new Changed(suite, file)));
  }

  private static Optional<FeatureFile> fileOf(OwnSuite suite, String hash) {
    return suite.getFilesList().stream().filter(file -> file.getSha256().equals(hash)).findFirst();
  }

  private static Verdict judge(Changed changed, Scenario scenario) {
    OwnSuite suite = changed.suite();
    if (changed.file().getLeftOut()) {
      return skipped(suite, "its place");
    }
    if (suite.getNamesCount() > 0
        && suite.getNamesList().stream()
            .noneMatch(name -> Pattern.compile(name).matcher(scenario.getName()).find())) {
      return skipped(suite, "its name");
    }
    return lacksTag(suite.getTags(), scenario.getTagsList())
        ? skipped(suite, "its tags")
        : Verdict.PASSED;
  }

  /** One that is left out for a tag that it has comes here only if --tags has asked for it. */
  private static boolean lacksTag(String source, List<String> tags) {
    Expression expression = TagExpressionParser.parse(source);
    if (expression.evaluate(tags)) {
      return false;
    }
    boolean oneMoreWouldDo =
        TAG.matcher(source)
            .results()
            .map(MatchResult::group)
            .anyMatch(
                tag -> expression.evaluate(Stream.concat(tags.stream(), Stream.of(tag)).toList()));
    boolean fewerWouldDo =
        expression.evaluate(List.of())
            || tags.stream()
                .anyMatch(
                    tag ->
                        expression.evaluate(
                            tags.stream().filter(other -> !other.equals(tag)).toList()));
    return oneMoreWouldDo || !fewerWouldDo;
  }

  private static Verdict skipped(OwnSuite suite, String reason) {
    return Verdict.of(Outcome.OUTCOME_SKIPPED, suite.getSource() + " leaves it out, by " + reason);
  }
}
