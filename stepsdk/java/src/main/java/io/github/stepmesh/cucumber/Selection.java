package io.github.stepmesh.cucumber;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The scenarios that a runner selects.
 *
 * @param sources where that is configured
 * @param tags a tag expression, which is empty for every scenario
 * @param names regular expressions. If there are any, one must be found in a scenario's name
 */
record Selection(List<String> sources, String tags, List<String> names) {
  static final Selection ALL = new Selection(List.of(), "", List.of());

  Selection {
    tags = tags.strip();
    sources = tags.isEmpty() && names.isEmpty() ? List.of() : sources.stream().distinct().toList();
  }

  static Selection of(String source, String tags, List<String> names) {
    return new Selection(List.of(source), tags, names);
  }

  boolean isAll() {
    return tags.isEmpty() && names.isEmpty();
  }

  boolean selectsAs(Selection other) {
    return tags.equals(other.tags) && names.equals(other.names);
  }

  /** Asks for the tags of both. The other's names count only if this has none. */
  Selection and(Selection other) {
    return new Selection(
        sourcesWith(other),
        join("and", List.of(tags, other.tags)),
        names.isEmpty() ? other.names : names);
  }

  /** Selects what either does. */
  Selection or(Selection other) {
    if (isAll() || other.isAll()) {
      return ALL;
    }
    if (!names.equals(other.names)) {
      throw new IllegalArgumentException(
          "the runners select by different names, so give --runner only one of them");
    }
    boolean anyTags = tags.isEmpty() || other.tags.isEmpty();
    return new Selection(
        sourcesWith(other), anyTags ? "" : join("or", List.of(tags, other.tags)), names);
  }

  private List<String> sourcesWith(Selection other) {
    return Stream.concat(sources.stream(), other.sources.stream()).toList();
  }

  /** Joins those tag expressions that are not empty. */
  static String join(String operator, List<String> expressions) {
    List<String> parts = expressions.stream().filter(part -> !part.isBlank()).distinct().toList();
    if (parts.size() == 1) {
      return parts.get(0);
    }
    return parts.stream()
        .map(part -> "(" + part + ")")
        .collect(Collectors.joining(" " + operator + " "));
  }
}
