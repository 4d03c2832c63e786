package io.github.stepmesh.execution;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes stack traces that show only the team's own files and lines. */
public final class Stacks {
  private static final int MAX_CAUSES = 20;
  private static final List<String> MACHINERY =
      List.of(
          "java.",
          "jdk.",
          "sun.",
          "io.github.stepmesh.",
          "io.cucumber.",
          "org.junit.",
          "org.testng.",
          "org.assertj.",
          "org.hamcrest.",
          "org.picocontainer.",
          "org.springframework.");

  private Stacks() {}

  /** Names a class's file from the root of its sources, so that it does not depend on the build. */
  public static String file(String className, String fileName) {
    return className.substring(0, className.lastIndexOf('.') + 1).replace('.', '/') + fileName;
  }

  static List<Throwable> causes(Throwable error) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .distinct()
        .toList();
  }

  static String of(List<Throwable> causes) {
    StringBuilder text = new StringBuilder(of(causes.get(0).getStackTrace()));
    for (Throwable cause : causes.subList(1, causes.size())) {
      text.append(("\ncaused by " + cause + "\n" + of(cause.getStackTrace())).stripTrailing());
    }
    return text.toString().strip();
  }

  static String of(StackTraceElement[] frames) {
    return Arrays.stream(frames)
        .filter(
            frame ->
                frame.getFileName() != null
                    && MACHINERY.stream().noneMatch(frame.getClassName()::startsWith))
        .map(
            frame ->
                file(frame.getClassName(), frame.getFileName())
                    + ":"
                    + frame.getLineNumber()
                    + " "
                    + frame.getMethodName())
        .collect(Collectors.joining("\n"));
  }
}
