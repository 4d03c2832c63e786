package io.github.stepmesh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A process that a test starts in a folder of its own, with all that it prints in a file. */
final class Child implements AutoCloseable {
  /** Only keeps a broken test from hanging. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final Pattern SHADED =
      Pattern.compile(
          "/target/classes$|/io/(grpc|perfmark)/|/com/google/(?!code/gson|guava)|/org/ow2/");

  private final Process process;
  private final Path log;

  Child(Path dir, Map<String, String> variables, List<String> command) throws IOException {
    log = Files.createTempFile(dir, "log", "");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(dir.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("(STEPMESH|CONSUL|OTEL|CUCUMBER)_.*"));
    builder.environment().putAll(variables);
    process = builder.start();
  }

  static Child java(Path dir, Map<String, String> variables, String main, List<String> args)
      throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dfile.encoding=UTF-8",
                "-cp",
                classPath(dir),
                main));
    command.addAll(args);
    return new Child(dir, variables, command);
  }

  /**
   * Has the shaded JAR in place of the classes and of what is shaded into it, as a team's has. The
   * glue has a Gson and a Guava of its own. A test may put resources into its folder's "classes".
   */
  private static String classPath(Path dir) {
    Stream<String> others =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !SHADED.matcher(entry.replace('\\', '/')).find());
    return Stream.concat(
            Stream.of(dir.resolve("classes").toString(), System.getProperty("stepmesh.jar")),
            others)
        .collect(Collectors.joining(File.pathSeparator));
  }

  static Child host(Path dir, Map<String, String> variables, List<String> args) throws IOException {
    return java(dir, variables, Main.class.getName(), args);
  }

  /** Starts the stepmesh command that is on the PATH. */
  static Child stepmesh(Path dir, Map<String, String> variables, String... args)
      throws IOException {
    return new Child(
        dir, variables, Stream.concat(Stream.of("stepmesh"), Stream.of(args)).toList());
  }

  static Child stepmesh(Path dir, String... args) throws IOException {
    return stepmesh(dir, Map.of(), args);
  }

  String output() throws IOException {
    return new String(Files.readAllBytes(log), UTF_8);
  }

  /** Waits for a whole line that starts with this, and returns its last word. */
  String awaitLine(String start) throws IOException, InterruptedException {
    for (Instant end = Instant.now().plus(PATIENCE); ; Thread.sleep(20)) {
      boolean hopeless = !process.isAlive() || Instant.now().isAfter(end);
      String output = output();
      Optional<String> line =
          output
              .substring(0, output.lastIndexOf('\n') + 1)
              .lines()
              .filter(l -> l.startsWith(start))
              .findFirst();
      if (line.isPresent()) {
        return line.get().substring(line.get().lastIndexOf(' ') + 1);
      }
      assertThat(hopeless).as("no line starts with \"%s\" in:%n%s", start, output).isFalse();
    }
  }

  String address() throws IOException, InterruptedException {
    return awaitLine("serving ");
  }

  /** Waits for the process to end with this status, and returns what it printed. */
  String expectExit(int status) throws IOException, InterruptedException {
    assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
        .as("it has not ended:%n%s", output())
        .isTrue();
    assertThat(process.exitValue()).as("the status after:%n%s", output()).isEqualTo(status);
    return output();
  }

  void terminate() {
    process.destroy();
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
