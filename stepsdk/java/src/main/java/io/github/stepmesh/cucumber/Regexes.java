package io.github.stepmesh.cucumber;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Compares Java's regular expressions with those of the coordinator, which has Go's syntax. */
final class Regexes {
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\\\Q.*?(?:\\\\E|\\z)|\\\\[pP](?:\\{[^}]*}|.)|\\\\[xb]\\{[^}]*}|\\\\.|\\[\\^?]?|\\(\\?[a-zA-Z-]+[:)]|\\{\\d+(?:,\\d*)?}\\+?|[*+?]\\+|&&|.",
          Pattern.DOTALL);

  /** The escapes that mean the same to both: punctuation, and these. */
  private static final Pattern SHARED_ESCAPE =
      Pattern.compile(
          "\\\\(?:[^\\p{Alnum}\\P{ASCII}]|[dDsSwWbBAzafnrtxk1-9]|x\\{.*|Q.*|[pP](?:[LMNPSZ]|\\{[LMNPSZ][a-z]?}))",
          Pattern.DOTALL);

  private static final Pattern POSSESSIVE = Pattern.compile("(?:[*+?]|\\{.*})\\+");
  private static final Pattern OTHER_FLAGS =
      Pattern.compile("\\(\\?[a-zA-Z-]*[duxUc][a-zA-Z-]*[:)]");
  private static final Pattern ASCII_ONLY = Pattern.compile("\\\\[dDsSwWbB]");

  private Regexes() {}

  /**
   * A part of an expression, with whether a character class and how many groups are open before it.
   */
  private record Token(String text, boolean inClass, int depth) {}

  private static List<Token> tokens(String regex) {
    List<Token> tokens = new ArrayList<>();
    boolean inClass = false;
    int depth = 0;
    for (String text : TOKEN.matcher(regex).results().map(MatchResult::group).toList()) {
      tokens.add(new Token(text, inClass, depth));
      if (inClass) {
        inClass = !text.equals("]");
      } else {
        inClass = text.startsWith("[");
        depth +=
            (text.startsWith("(") ? 1 : 0) - (text.endsWith(")") && !text.startsWith("\\") ? 1 : 0);
      }
    }
    return tokens;
  }

  /** Returns the first part that the coordinator would refuse, or read in another way. */
  static Optional<String> foreignPart(String regex) {
    return tokens(regex).stream().filter(Regexes::isForeign).map(Token::text).findFirst();
  }

  private static boolean isForeign(Token token) {
    String text = token.text();
    if (text.startsWith("\\")) {
      return !SHARED_ESCAPE.matcher(text).matches() || (token.inClass() && text.startsWith("\\Q"));
    }
    if (token.inClass()) {
      return text.startsWith("[") || text.equals("&&");
    }
    return POSSESSIVE.matcher(text).matches() || OTHER_FLAGS.matcher(text).matches();
  }

  /**
   * Returns the first class that knows all of Unicode inside a Cucumber Expression, and only ASCII
   * in the coordinator.
   */
  static Optional<String> asciiOnlyPart(String regex) {
    return tokens(regex).stream()
        .map(Token::text)
        .filter(ASCII_ONLY.asMatchPredicate())
        .findFirst();
  }

  /** Says whether only the coordinator would ignore the case of letters beyond ASCII. */
  static boolean foldsBeyondAscii(String regex) {
    return regex.chars().anyMatch(c -> c > 0x7f && Character.isLetter(c))
        && tokens(regex).stream().anyMatch(token -> token.text().matches("\\(\\?[a-z]*i.*"));
  }

  /** Cucumber matches the whole text, and the coordinator any part of it. */
  static String anchored(String regex) {
    List<Token> tokens = tokens(regex);
    boolean whole =
        tokens.size() > 1
            && tokens.get(0).text().equals("^")
            && tokens.get(tokens.size() - 1).text().equals("$")
            && tokens.stream()
                .noneMatch(
                    token -> token.text().equals("|") && !token.inClass() && token.depth() == 0);
    return whole ? regex : "^(?:" + regex + ")$";
  }
}
