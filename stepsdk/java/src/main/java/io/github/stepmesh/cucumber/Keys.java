package io.github.stepmesh.cucumber;

import io.cucumber.core.backend.StepDefinition;
import io.github.stepmesh.Needs;
import io.github.stepmesh.Provides;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import stepmesh.step.v1.ManifestOuterClass;

/** Reads the session keys that a step's method says it needs and provides. */
final class Keys {
  private static final Pattern FOR_ARGUMENT = Pattern.compile("(.+)\\.<([1-9][0-9]{0,3})>");
  private static final Pattern PLACEHOLDER = Pattern.compile("(^|\\.)<[^<>]*>(\\.|$)");

  private Keys() {}

  /** Adds them to the pattern, and refuses one that is named by an argument which that lacks. */
  static void declare(
      StepDefinition step,
      ManifestOuterClass.Pattern.Builder pattern,
      int arguments,
      String named) {
    Optional<Method> method = Sources.method(step);
    method
        .map(m -> m.getAnnotation(Needs.class))
        .ifPresent(needs -> pattern.addAllNeeds(List.of(needs.value())));
    method
        .map(m -> m.getAnnotation(Provides.class))
        .ifPresent(provides -> pattern.addAllProvides(List.of(provides.value())));
    Stream.concat(pattern.getNeedsList().stream(), pattern.getProvidesList().stream())
        .forEach(
            key -> check(key, arguments, named + "has the session key \"" + key + "\", which "));
  }

  private static void check(String key, int arguments, String subject) {
    Matcher found = FOR_ARGUMENT.matcher(key);
    boolean forArgument = found.matches();
    if (PLACEHOLDER.matcher(forArgument ? found.group(1) : key).find()) {
      throw new IllegalArgumentException(
          subject + "must end in the number of one argument, counted from 1, as in \"parcel.<1>\"");
    }
    if (forArgument && Integer.parseInt(found.group(2)) > arguments) {
      throw new IllegalArgumentException(
          subject
              + "is named by argument "
              + found.group(2)
              + ", and the pattern has "
              + arguments);
    }
  }
}
