package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What only a coordinator asks of glue: scenarios at once, waits, timeouts and filled-in values.
 */
class ScenariosTest {
  @TempDir Path dir;

  @ParameterizedTest
  @EnumSource
  void scenariosKeepTheirStateApartAcrossThreadsAndWaits(Factory factory) throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Many at once
          Scenario Outline: Basket <n>
            Given an empty basket
            When Noor adds <n> pairs of "boots" at €1.00
            And 40 scenarios meet
            And a pooled thread puts w<n> in the session
            Then after 1 second the total is €<n>.00
            And the session holds w<n>
            And within 1 minute the third try passes
            Examples:
              | n |
        """
            + IntStream.rangeClosed(1, 40)
                .mapToObj(n -> "| " + n + " |\n")
                .collect(Collectors.joining()));
    try (Child host = factory.host(dir, Map.of())) {
      assertThat(
              Child.stepmesh(dir, "run", "--team", host.address(), "--parallel", "40", "a.feature")
                  .expectExit(0))
          .contains("40 passed");
      assertThat(host.output().lines())
          .filteredOn(line -> line.matches("hook: Basket [0-9]+ PASSED .*"))
          .hasSize(40);
      assertThat(host.output()).containsOnlyOnce("hook: open");
    }
  }

  @Test
  void aPlainNumberIsNotConvertedAgain() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        # language: nl
        Functionaliteit: Numbers
          Scenario: A Dutch thousand
            Dan 1.500,00 is the whole number 1500
            En 12,000 is the whole number 12
            En 12.00 is the whole number 12
        """);
    try (Child host =
        Child.host(
            dir,
            Map.of(),
            Factory.PICO.with("--team", "a", "--glue", "example.probe", "--language", "nl"))) {
      assertThat(Child.stepmesh(dir, "run", "--team", host.address(), "a.feature").expectExit(0))
          .contains("1 passed");
    }
  }

  @Test
  void cancellingInterruptsTheStepAndCleansUp() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Cancelling
          Scenario: Held
            When the step waits for the file "gate"
        """);
    try (Child host = Factory.PICO.host(dir, Map.of());
        Child run = Child.stepmesh(dir, "run", "--team", host.address(), "a.feature")) {
      host.awaitLine("waiting for gate");
      run.terminate();
      assertThat(run.expectExit(1)).contains("cancelled");
      assertThat(host.output()).contains("hook: Held FAILED");
    }
  }

  @Test
  void aValueArrivesWholeOrTheStepIsNotRun() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Values
          Scenario: Any value
            Then "${param.value}" and "end" arrive as they were set
        """);
    try (Child host = Factory.PICO.host(dir, Map.of())) {
      for (String value : List.of("", "a\" and \"b", "it's", "C:\\new", "\\'", "a\nb", "$1")) {
        Child.stepmesh(dir, "run", "--team", host.address(), "--set", "value=" + value, "a.feature")
            .expectExit(0);
      }
      // Cucumber's {string} has no way to write these.
      for (String value : List.of("odd\\", "odd\\\"")) {
        assertThat(
                Child.stepmesh(
                        dir,
                        "run",
                        "--team",
                        host.address(),
                        "--set",
                        "value=" + value,
                        "a.feature")
                    .expectExit(1))
            .contains("the step was not run", "[\"odd\\");
      }
    }
  }

  @Test
  void aScenarioUsesACompositeStepAndChoosesBetweenTeamsWithOneLibrary() throws Exception {
    Files.writeString(
        Files.createDirectory(dir.resolve("team")).resolve("pay.steps"),
        """
        Step: {who:word} is paid
          When [a] Noor pays <who>
        """);
    Files.writeString(
        Files.createDirectory(dir.resolve("features")).resolve("a.feature"),
        """
        Feature: One library
          @prefer:b
          Scenario: Three ways
            When [a] Noor pays Kim
            And Noor pays Sam
            And Lee is paid
        """);
    List<String> first =
        Factory.PICO.with("--team", "a", "--glue", "example.probe", "--shared", "--steps", "team");
    List<String> second =
        Factory.PICO.with("--team", "b", "--glue", "example.probe", "--shared=example.probe");
    try (Child a = Child.host(dir, Map.of(), first);
        Child b = Child.host(dir, Map.of(), second)) {
      Child.stepmesh(dir, "run", "--team", a.address(), "--team", b.address(), "features")
          .expectExit(0);
      assertThat(a.output()).contains("paid Kim", "paid Lee").doesNotContain("paid Sam");
      assertThat(b.output()).containsOnlyOnce("paid ").contains("paid Sam");
    }
  }

  @Test
  void aStepThatCucumberWouldSplitInAnotherWayIsNotRun() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        """
        Feature: Values
          Scenario: A value that looks like the pattern
            When Noor pays ${param.payee}
        """);
    try (Child host = Factory.PICO.host(dir, Map.of())) {
      assertThat(
              Child.stepmesh(
                      dir,
                      "run",
                      "--team",
                      host.address(),
                      "--set",
                      "payee=Sam pays Kim",
                      "a.feature")
                  .expectExit(1))
          .contains("the step was not run", "[Noor, Sam pays Kim]");
      assertThat(host.output()).doesNotContain("paid ");
    }
  }
}
