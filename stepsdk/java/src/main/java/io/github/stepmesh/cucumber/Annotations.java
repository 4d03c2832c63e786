package io.github.stepmesh.cucumber;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The annotations of a class, its own first, with those that it inherits, that are repeated, and
 * that stand on other annotations. They are read by name, as a team has the JARs of one runner
 * only.
 */
final class Annotations {
  private final List<Annotation> all = new ArrayList<>();
  private final Set<Class<?>> seen = new HashSet<>();

  Annotations(Class<?> type) {
    addFrom(type);
  }

  private void addFrom(Class<?> type) {
    if (type == null || !seen.add(type)) {
      return;
    }
    for (Annotation annotation : type.getDeclaredAnnotations()) {
      all.add(annotation);
      all.addAll(repeatedIn(annotation));
      addFrom(annotation.annotationType());
    }
    addFrom(type.getSuperclass());
    Arrays.stream(type.getInterfaces()).forEach(this::addFrom);
  }

  private static List<Annotation> repeatedIn(Annotation container) {
    boolean repeats =
        container.annotationType().getName().startsWith("org.junit.")
            && Arrays.stream(container.annotationType().getDeclaredMethods())
                .map(Method::getReturnType)
                .anyMatch(Annotation[].class::isAssignableFrom);
    return repeats ? List.of((Annotation[]) attribute(container, "value")) : List.of();
  }

  List<Annotation> named(String... names) {
    List<String> wanted = List.of(names);
    return all.stream().filter(one -> wanted.contains(one.annotationType().getName())).toList();
  }

  boolean has(String name) {
    return !named(name).isEmpty();
  }

  /** Returns the values of all annotations of this name. */
  List<String> values(String name) {
    return texts(named(name), "value");
  }

  /**
   * Returns the values of the nearest annotation of this name, which hides any that is inherited.
   */
  List<String> nearestValues(String name) {
    return texts(named(name).stream().limit(1).toList(), "value");
  }

  static List<String> texts(List<Annotation> annotations, String name) {
    return annotations.stream()
        .map(annotation -> attribute(annotation, name))
        .flatMap(value -> value instanceof Object[] several ? Stream.of(several) : Stream.of(value))
        .map(Object::toString)
        .toList();
  }

  static Object attribute(Annotation annotation, String name) {
    try {
      return annotation.annotationType().getMethod(name).invoke(annotation);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("reading " + name + " of " + annotation, e);
    }
  }
}
