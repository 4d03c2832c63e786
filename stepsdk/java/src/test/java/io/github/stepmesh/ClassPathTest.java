package io.github.stepmesh;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The host shares a class path with the team's libraries and configuration. */
class ClassPathTest {
  @TempDir Path dir;

  private void putOnClassPath(String name, String text) throws Exception {
    Path file = dir.resolve("classes").resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  @Test
  void theJarHasNothingThatATeamsLibrariesHave() throws Exception {
    try (JarFile jar = new JarFile(System.getProperty("stepmesh.jar"))) {
      assertThat(jar.stream().map(JarEntry::getName))
          .filteredOn(name -> !name.endsWith("/"))
          .filteredOn(name -> name.endsWith(".class") || name.startsWith("META-INF/services/"))
          .contains("io/github/stepmesh/shaded/com/google/protobuf/Message.class")
          .allMatch(name -> name.matches("(META-INF/services/)?(io.github.)?stepmesh.*"));
    }
  }

  @Test
  void theTeamsOwnGsonReadsWhatIsWrittenForIt() throws Exception {
    Files.writeString(
        dir.resolve("a.feature"),
        "Feature: A\nScenario: A\nThen Gson's types and annotations work\n");
    try (Child host =
        Child.host(dir, Map.of(), Factory.PICO.with("--team", "a", "--glue", "example.gson"))) {
      assertThat(Child.stepmesh(dir, "run", "--team", host.address(), "a.feature").expectExit(0))
          .contains("1 passed");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"6.11.0", "9.0.0"})
  void aCucumberThatIsNotServedIsNamed(String version) throws Exception {
    putOnClassPath("io/cucumber/core/version.properties", "cucumber-jvm.version=" + version);
    assertThat(Factory.PICO.host(dir, Map.of()).expectExit(1))
        .contains("has Cucumber " + version + ", and the host needs Cucumber 7 or 8");
  }

  @Test
  void glueThatCucumber8IsToldToLeaveOutIsNotServed() throws Exception {
    putOnClassPath("cucumber.properties", "cucumber.glue.excluded-class-name-pattern=.*ProbeSteps");
    List<String> args =
        Factory.PICO.with(
            "--team", "a", "--glue", "example.gson", "--glue", "example.probe", "--manifest");
    assertThat(Child.host(dir, Map.of(), args).expectExit(0))
        .contains("GsonSteps")
        .doesNotContain("ProbeSteps");
  }

  @Test
  void whatTheTeamsConfigurationLeavesOutDoesNotRun() throws Exception {
    putOnClassPath("cucumber.properties", "cucumber.filter.tags=not @destructive");
    putOnClassPath("junit-platform.properties", "cucumber.filter.name=.*kept.*");
    putOnClassPath(
        "features/a.feature",
        """
        Feature: Own
          Scenario: One that is kept
            Given Noor pays Sam
          @destructive
          Scenario: A tagged one that would be kept
            Given Noor pays everybody
          Scenario: Another name
            Given Noor pays nobody
        """);
    try (Child host = Factory.PICO.host(dir, Map.of())) {
      Child.stepmesh(dir, "run", "--team", host.address(), "classes/features").expectExit(0);
      assertThat(host.output().lines())
          .filteredOn(line -> line.startsWith("paid "))
          .containsExactly("paid Sam");
    }
  }
}
