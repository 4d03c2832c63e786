package io.github.stepmesh.cucumber;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegexesTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "^(\\d+) \"([^\"]*)\"$",
        "(?i)(?<n>a)(?!b)\\k<n>\\1",
        "\\p{Lu}\\pL\\x{20AC}",
        "\\++ [*+] \\\\h",
        "\\Q[a]++\\E",
        "[]a] a && b",
        "a{2}b+?"
      })
  void sharedSyntaxPasses(String regex) {
    assertThat(Regexes.foreignPart(regex)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "a*+ *+",
        "a{1,2}+ {1,2}+",
        "[a-z&&b] &&",
        "[a[b]] [",
        "[[:alpha:]] [",
        "\\h \\h",
        "\\v \\v",
        "a\\Z \\Z",
        "\\p{IsLatin} \\p{IsLatin}",
        "(?U)\\w (?U)",
        "(?ix:a) (?ix:"
      })
  void javasOwnSyntaxIsFound(String regex, String part) {
    assertThat(Regexes.foreignPart(regex)).contains(part);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "^a$ ^a$",
        "^(a|b)[|]$ ^(a|b)[|]$",
        "^a ^(?:^a)$",
        "^a|b$ ^(?:^a|b$)$",
        "^a\\$ ^(?:^a\\$)$",
        "^(?i)a|b$ ^(?:^(?i)a|b$)$"
      })
  void anExpressionMustMatchTheWholeText(String regex, String want) {
    assertThat(Regexes.anchored(regex)).isEqualTo(want);
  }

  @ParameterizedTest
  @CsvSource({"(?i)café, true", "(?i)cafe €, false", "café, false"})
  void caseBeyondAsciiIsFound(String regex, boolean want) {
    assertThat(Regexes.foldsBeyondAscii(regex)).isEqualTo(want);
  }
}
