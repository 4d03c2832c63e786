package io.github.stepmesh.execution;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes stack traces that show only the team's own files and lines. */
public final class Stacks {
  private static final int MAX_CAUSES = 20;

  // These keep one exception from crowding its causes out of the stack.
  private static final int MAX_FRAMES = 50;
  private static final int MAX_CAUSE_BYTES = 4 << 10;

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
      String headline = Texts.cut(cause.toString(), MAX_CAUSE_BYTES);
      text.append(("\ncaused by " + headline + "\n" + of(cause.getStackTrace())).stripTrailing());
    }
    return text.toString().strip();
  }

  static String of(StackTraceElement[] frames) {
    List<StackTraceElement> own = Arrays.stream(frames).filter(Stacks::isOwn).toList();
    String lines =
        own.stream().limit(MAX_FRAMES).map(Stacks::line).collect(Collectors.joining("\n"));
    if (own.size() <= MAX_FRAMES) {
      return lines;
    }
    return lines + "\n(" + (own.size() - MAX_FRAMES) + " more frames)";
  }

  private static boolean isOwn(StackTraceElement frame) {
    return frame.getFileName() != null
        && MACHINERY.stream().noneMatch(frame.getClassName()::startsWith);
  }

  private static String line(StackTraceElement frame) {
    String file = file(frame.getClassName(), frame.getFileName());
    return file + ":" + frame.getLineNumber() + " " + frame.getMethodName();
  }
}
