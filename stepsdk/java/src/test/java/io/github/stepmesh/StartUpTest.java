package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.protobuf.util.JsonFormat;
import io.github.stepmesh.cucumber.CucumberTeam;
import io.github.stepmesh.cucumber.TeamOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import stepmesh.step.v1.ManifestOuterClass;
import stepmesh.step.v1.ManifestOuterClass.Manifest;

class StartUpTest {
  private final List<String> warnings = new ArrayList<>();

  private Manifest load(String... args) {
    return new CucumberTeam(
            TeamOptions.parse(Factory.PICO.with(args).toArray(String[]::new)), false, warnings::add)
        .manifest();
  }

  @Test
  void eachPatternThatDoesNotCarryOverIsNamed() {
    Manifest manifest = load("--team", "a", "--glue", "example.awkward");
    assertThat(warnings)
        .allMatch(line -> line.matches("example/awkward/AwkwardSteps.java:[0-9]+: .*"))
        .satisfiesExactly(
            line -> assertThat(line).contains("{name} has \\w"),
            line -> assertThat(line).contains("{code} is left out", "\\p{Upper}"),
            line -> assertThat(line).contains("possessive$` is left out", "`++`"),
            line -> assertThat(line).contains("`the code {code}` is left out"),
            line -> assertThat(line).contains("has {double}"),
            line -> assertThat(line).contains("unknown parameter type {colour}"));
    assertThat(manifest.getPatternsList())
        .extracting(ManifestOuterClass.Pattern::getSource)
        .containsExactly("{name} pays {double}", "a {colour} shoe", "^(?:yes|no)$");
  }

  @Test
  void onlyTheNamedStepIsRepeatable() {
    Manifest manifest =
        load("--team", "a", "--glue", "example.basket", "--repeatable", "the total is {euros}");
    assertThat(manifest.getPatternsList())
        .filteredOn(ManifestOuterClass.Pattern::getRepeatable)
        .extracting(ManifestOuterClass.Pattern::getSource)
        .containsExactly("the total is {euros}");
    assertThat(warnings).isEmpty();
  }

  @Test
  void theKeysThatAStepDeclaresArePublished() {
    ManifestOuterClass.Pattern step = load("--team", "a", "--glue", "example.named").getPatterns(0);
    assertThat(step.getNeedsList()).containsExactly("order.<2>", "depot");
    assertThat(step.getProvidesList()).containsExactly("parcel.<2>");
  }

  @ParameterizedTest
  @CsvSource({
    "--shared, example/",
    "--shared=example.probe, example/probe/",
    "--shared=example.lambdas.LambdaSteps, example/lambdas/"
  })
  void onlyTheNamedLibraryIsShared(String option, String folder) {
    Manifest manifest =
        load("--team", "a", option, "--glue", "example.probe", "--glue", "example.lambdas");
    assertThat(manifest.getPatternsList())
        .anyMatch(ManifestOuterClass.Pattern::getShared)
        .allMatch(step -> step.getShared() == step.getLocation().getFile().startsWith(folder));
  }

  @Test
  void aTeamOfCompositeStepsNeedsNoGlue(@TempDir Path dir) throws Exception {
    Path file = Files.writeString(dir.resolve("a.steps"), "Step: a\n");
    Manifest manifest = load("--team", "a", "--steps", file.toString());
    assertThat(manifest.getPatternsList()).isEmpty();
    assertThat(manifest.getStepsFilesList())
        .extracting(ManifestOuterClass.StepsFile::getFile)
        .containsExactly("a.steps");
  }

  @ParameterizedTest
  @CsvSource({
    "--team A --glue example.basket, lower-case",
    "--team a, --glue must name",
    "--team a --glue, needs a value",
    "--team a --glue example.basket --fast, --fast is no option",
    "--team a --glue example.misnamed, is named by argument 2",
    "--team a --glue example.nowhere, found no steps",
    "--team a --glue example.basket --repeatable nothing, no step has that pattern",
    "--team a --glue example.basket --shared=example.bask, marks nothing",
    "--team a --glue example.basket --shared=, marks nothing",
    "--team a --glue example.basket --shared example.basket, example.basket is no option",
    "--team a --glue example.nowhere --steps src, found no steps",
    "--team a --glue example.basket --steps nowhere.steps, nowhere.steps: there is no such file",
    "--team a --glue example.basket --steps pom.xml, neither a .steps file nor a folder"
  })
  void aMistakeStopsIt(String args, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> load(args.split(" ")))
        .withMessageContaining(message);
  }

  @Test
  void thePrintedManifestIsTheSameInEveryProcess(@TempDir Path dir) throws Exception {
    String output =
        Child.host(
                dir,
                Map.of(),
                Factory.PICO.with("--team", "a", "--glue", "example.basket", "--manifest"))
            .expectExit(0);
    Manifest.Builder printed = Manifest.newBuilder();
    // The JVM may have said something on standard error first.
    JsonFormat.parser().merge(output.substring(output.indexOf("{\n")), printed);
    assertThat(printed.getRunner()).isEqualTo("cucumber-jvm");
    assertThat(printed.build()).isEqualTo(load("--team", "a", "--glue", "example.basket"));
  }
}
