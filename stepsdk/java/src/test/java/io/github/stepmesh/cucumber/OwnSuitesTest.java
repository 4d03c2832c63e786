package io.github.stepmesh.cucumber;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.hash.Hashing;
import io.github.stepmesh.cucumber.Configuration.Layer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stepmesh.step.v1.ManifestOuterClass.FeatureFile;
import stepmesh.step.v1.ManifestOuterClass.OwnSuite;

class OwnSuitesTest {
  private static final String TAGS = Configuration.TAGS;
  private static final String NAME = Configuration.NAME;

  private final Map<String, String> cucumberFile = new HashMap<>();
  private final Map<String, String> platformFile = new HashMap<>();
  private final Map<String, String> variables = new HashMap<>();
  private final Map<String, String> system = new HashMap<>();

  private OwnSuite read(String args) {
    Configuration configuration =
        new Configuration(
            new Layer("cucumber.properties", cucumberFile),
            new Layer("junit-platform.properties", platformFile),
            new Layer("variables", variables),
            new Layer("system", system));
    String whole =
        "--team a --glue " + args.replace("--runner ", "--runner example.runners.Runners$");
    return new OwnSuites(TeamOptions.parse(whole.split(" ")), configuration).now().orElse(null);
  }

  @ParameterizedTest
  @CsvSource({
    "shop.one.steps, Smoke, (@smoke or @quick) and (not @destructive)",
    "shop.tagged, Tagged, (not @wip) and (((@smoke and not @slow) or (@quick)) and (not (@destructive)))",
    "shop.two --runner Nightly, Nightly, @nightly",
    "shop.two --runner Nightly --runner Emergency, Nightly and Emergency, (@nightly) or (@destructive)"
  })
  void aRunnersTagsArePublished(String args, String source, String tags) {
    assertThat(read(args).getSource()).isEqualTo(source);
    assertThat(read(args).getTags()).isEqualTo(tags);
  }

  @ParameterizedTest
  @CsvSource({"shop.other", "shop.on", "shop.platform", "shop.two --runner Nightly --runner Plain"})
  void nothingIsPublishedWhereNothingIsLeftOut(String args) {
    assertThat(read(args)).isNull();
  }

  @Test
  void withJUnit4TheStrongestPlaceDecidesBothFilters() {
    cucumberFile.put(TAGS, "@file");
    platformFile.put(TAGS, "@platform");
    assertThat(read("example.runners").getTags()).isEqualTo("@file");
    assertThat(read("shop.named").getTags()).isEmpty();
    assertThat(read("shop.named").getNamesList()).containsExactly("^Pay", "refund");

    variables.put(TAGS, "@variable");
    system.put(TAGS, "");
    assertThat(read("shop.named").getTags()).isEqualTo("@variable");
    assertThat(read("shop.named").getNamesList()).isEmpty();

    system.put(NAME, "Pay");
    assertThat(read("shop.named").getTags()).isEmpty();
    assertThat(read("shop.named").getNamesList()).containsExactly("Pay");
  }

  @Test
  void onTheJUnitPlatformEachFilterHasItsOwnStrongestPlace() {
    cucumberFile.put(TAGS, "@file");
    variables.put(TAGS, "@variable");
    assertThat(read("shop.platform")).isNull();

    platformFile.put(TAGS, "@platform");
    system.put(NAME, "Pay.*");
    assertThat(read("shop.platform").getTags()).isEqualTo("@platform");
    assertThat(read("shop.platform").getNamesList())
        .containsExactly(Release.is(7) ? "^(?:Pay.*)$" : "Pay.*");
    assertThat(read("shop.alone")).isNull();

    system.put(TAGS, "@system");
    assertThat(read("shop.platform").getTags()).isEqualTo("@system");
    assertThat(read("shop.tagged").getTags()).startsWith("(not @wip) and");
  }

  @Test
  void withNoRunnerBothFilesCount() {
    cucumberFile.put(TAGS, "not @destructive");
    assertThat(read("shop.other").getTags()).isEqualTo("not @destructive");

    platformFile.put(TAGS, "not @wip");
    assertThat(read("shop.other").getTags()).isEqualTo("(not @wip) and (not @destructive)");
    assertThat(read("shop.other").getSource())
        .isEqualTo("junit-platform.properties and cucumber.properties");
  }

  @Test
  void aFeatureFileIsKnownHoweverItWasSaved(@TempDir Path dir) throws Exception {
    Files.writeString(dir.resolve("a.feature"), "\uFEFFFeature: Zoë\r\n");
    cucumberFile.put(Configuration.FEATURES, dir + ", nowhere, classpath:nowhere");
    assertThat(read("shop.one").getFilesList())
        .extracting(FeatureFile::getSha256)
        .containsExactlyInAnyOrder(
            sha256("Feature: Zoë\n"),
            sha256(Files.readString(Path.of("src/test/features/basket.feature"))),
            sha256(Files.readString(Path.of("src/test/features/failing.feature"))));
  }

  @Test
  void aFileOutsideTheRunnersPathsIsLeftOut() throws Exception {
    Path manual = Path.of("target/test-classes/manual.feature");
    Files.writeString(manual, "Feature: Wipe\n");
    try {
      assertThat(read("shop.narrow").getSource()).isEqualTo("Narrow");
      assertThat(read("shop.narrow").getFilesList())
          .filteredOn(FeatureFile::getLeftOut)
          .extracting(FeatureFile::getSha256)
          .containsExactly(sha256("Feature: Wipe\n"));
      assertThat(read("shop.elsewhere")).isNull();
      assertThat(read("shop.narrow --runner Narrow --runner Plain")).isNull();

      system.put(Configuration.FEATURES, "classpath:manual.feature");
      assertThat(read("shop.narrow")).isNull();
    } finally {
      Files.delete(manual);
    }
  }

  private static String sha256(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString();
  }

  @ParameterizedTest
  @CsvSource({
    "shop.two, , , Runners$Emergency: @destructive",
    "shop.two --runner Nightly --runner Named, , , select by different names",
    "shop.two --runner UnitTests, , , is no class that runs Cucumber",
    "shop.two --runner Nobody, , , is not on the class path",
    "shop.untagged, , , selects by none()",
    "shop.other, @a @b, , the filter in cucumber.properties is not valid",
    "shop.other, , (Pay, the filter in cucumber.properties is not valid",
    "shop.other, , a++, has `++`"
  })
  void aFilterThatCannotBePassedOnStopsStartUp(
      String args, String tags, String name, String message) {
    cucumberFile.put(TAGS, tags);
    cucumberFile.put(NAME, name);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(args))
        .withMessageContaining(message);
  }
}
