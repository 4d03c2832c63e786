package io.github.stepmesh.execution;

import com.google.protobuf.ByteString;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps the texts of a result within their limits. */
final class Texts {
  /** A line without words may be the rest of an encoded secret. */
  private static final Pattern LINE_WITH_WORDS = Pattern.compile("\\n.*\\S \\S");

  private Texts() {}

  /**
   * Marks the cut, so that the coordinator hides the start of a secret in front of it. It keeps the
   * last lines, where a stack trace has its first cause.
   */
  static String cut(String text, int maxBytes) {
    ByteString encoded = ByteString.copyFromUtf8(text);
    if (encoded.size() <= maxBytes) {
      return encoded.toStringUtf8();
    }
    String last = encoded.substring(encoded.size() - maxBytes / 4).toStringUtf8();
    Matcher line = LINE_WITH_WORDS.matcher(last);
    String end = line.find() ? last.substring(line.start()) : "";
    int room = maxBytes - ByteString.copyFromUtf8(end).size();
    return encoded.substring(0, room).toStringUtf8() + "… (cut)" + end;
  }
}
