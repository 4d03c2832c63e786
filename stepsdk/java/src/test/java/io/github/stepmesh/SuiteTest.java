package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Unchanged glue does the same through Stepmesh as under Cucumber's own runner. */
class SuiteTest {
  private static final String PASSING =
      Path.of("src/test/features/basket.feature").toAbsolutePath().toString();
  private static final String FAILING =
      Path.of("src/test/features/failing.feature").toAbsolutePath().toString();

  @TempDir Path dir;

  @ParameterizedTest
  @EnumSource
  void bothRunnersRunTheSameStepsAndHooks(Factory factory) throws Exception {
    String alone =
        Child.java(
                dir,
                Map.of(),
                "io.cucumber.core.cli.Main",
                factory.with("--glue", "example.basket", "--glue", recentGlue(), PASSING, FAILING))
            .expectExit(1);
    assertThat(hooks(alone)).filteredOn(line -> line.contains(" PASSED [")).hasSize(6);

    try (Child host =
        Child.host(
            dir,
            Map.of(),
            factory.with("--team", "basket", "--glue", "example.basket", "--glue", recentGlue()))) {
      Child.stepmesh(dir, "run", "--team", host.address(), "--format", "message:messages", PASSING)
          .expectExit(0);
      assertThat(dir.resolve("messages")).content().contains("sold 3", "receipt.png", "iVBORw==");

      String failed = Child.stepmesh(dir, "run", "--team", host.address(), FAILING).expectExit(1);
      assertThat(failed)
          .contains(
              "[the total]",
              "example/basket/BasketSteps.java:" + lineOf("as(\"the total\")") + " total")
          .doesNotContain("io.cucumber", "org/assertj");

      host.terminate();
      assertThat(hooks(host.expectExit(0))).containsExactlyElementsOf(hooks(alone));
    }
  }

  @Test
  void lambdasAreRegisteredForEachScenario() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Lambdas
          Scenario Outline: Dozens
            When <n> dozen arrive
            Then there are <total>
            Examples:
              | n | total |
              | 1 | 22    |
              | 2 | 34    |
        """);
    try (Child host =
        Child.host(
            dir, Map.of(), Factory.PICO.with("--team", "eggs", "--glue", "example.lambdas"))) {
      assertThat(Child.stepmesh(dir, "run", "--team", host.address(), "a.feature").expectExit(0))
          .contains("2 passed");
    }
  }

  private Child leaking(Map<String, String> variables) throws IOException {
    return Child.host(
        dir, variables, Factory.PICO.with("--team", "leaking", "--glue", "example.leaking"));
  }

  @Test
  void afterAllFailsTheRunThatTheHostWasStartedFor() throws Exception {
    Files.writeString(dir.resolve("a.feature"), "Feature: a\nScenario: a\nGiven it runs a");
    try (Child host = leaking(Map.of("STEPMESH_ONE_RUN", "1"))) {
      for (int run = 0; run < 2; run++) {
        assertThat(Child.stepmesh(dir, "run", "--team", host.address(), "a.feature").expectExit(1))
            .contains("a leak", "1 passed");
      }
      host.terminate();
      assertThat(hooks(host.expectExit(0)))
          .containsExactly("hook: open", "hook: close", "hook: open", "hook: close");
    }
  }

  @Test
  void afterAllFailsTheProcessThatServesManyRuns() throws Exception {
    Files.writeString(dir.resolve("a.feature"), "Feature: a\nScenario: a\nGiven it runs a");
    try (Child host = leaking(Map.of())) {
      Child.stepmesh(dir, "run", "--team", host.address(), "a.feature").expectExit(0);
      host.terminate();
      assertThat(host.expectExit(1)).contains("a leak");
    }
  }

  @Test
  void aFileThatComesAfterTheStartIsFiltered() throws Exception {
    Path resources = Files.createDirectories(dir.resolve("src/test/resources"));
    try (Child host =
        leaking(Map.of("CUCUMBER_FILTER_NAME", "^safe.*", "CUCUMBER_FILTER_TAGS", "@smoke"))) {
      String address = host.address();
      Files.writeString(
          resources.resolve("new.feature"),
          """
          Feature: new
            @smoke
            Scenario: safe
              Given it runs safe
            @smoke
            Scenario: wipe
              Given it runs wipe
            Scenario: safe and slow
              Given it runs slow
          """);
      Files.writeString(
          dir.resolve("theirs.feature"), "Feature: a\nScenario: a\nGiven it runs theirs");
      Child.stepmesh(
              dir,
              "run",
              "--team",
              address,
              "--format",
              "message:messages",
              "src",
              "theirs.feature")
          .expectExit(0);
      assertThat(host.output().lines().filter(line -> line.startsWith("ran: ")))
          .containsExactlyInAnyOrder("ran: safe", "ran: theirs");
      assertThat(dir.resolve("messages"))
          .content()
          .contains("leaves it out, by its name", "leaves it out, by its tags");
    }
  }

  @Test
  void aFileOutsideTheRunnersPathsStaysOutAfterAnEdit() throws Exception {
    Path safe =
        Files.createDirectories(dir.resolve("src/test/resources/safe")).resolve("a.feature");
    Path other = dir.resolve("src/test/resources/b.feature");
    Files.writeString(safe, "Feature: a\nScenario: a\nGiven it runs safe");
    Files.writeString(other, "Feature: b\nScenario: b\nGiven it runs wipe");
    List<String> args =
        Factory.PICO.with(
            "--team",
            "leaking",
            "--glue",
            "example.leaking",
            "--runner",
            "example.runners.Runners$Safe");
    try (Child host = Child.host(dir, Map.of(), args)) {
      String address = host.address();
      Files.writeString(safe, Files.readString(safe) + "\n# edited");
      Files.writeString(other, Files.readString(other) + "\n# edited");
      Child.stepmesh(dir, "run", "--team", address, "src").expectExit(0);
      assertThat(host.output()).contains("ran: safe").doesNotContain("ran: wipe");
    }
  }

  private static String recentGlue() {
    boolean hasStep = SuiteTest.class.getResource("/io/cucumber/java/Step.class") != null;
    return hasStep ? "example.recent" : "example.nothing";
  }

  private static List<String> hooks(String output) {
    return output
        .lines()
        .filter(line -> line.contains("hook: "))
        .map(line -> line.substring(line.indexOf("hook: ")))
        .toList();
  }

  private static long lineOf(String code) throws IOException {
    return 1
        + Files.readAllLines(Path.of("src/test/java/example/basket/BasketSteps.java")).stream()
            .takeWhile(line -> !line.contains(code))
            .count();
  }
}
