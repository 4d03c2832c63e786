package io.github.stepmesh.execution;

import com.google.protobuf.ByteString;

/** Keeps the texts of a result within their limits. */
final class Texts {
  private Texts() {}

  /** Marks the cut, so that the coordinator hides the start of a secret in front of it. */
  static String cut(String text, int maxBytes) {
    ByteString encoded = ByteString.copyFromUtf8(text);
    if (encoded.size() <= maxBytes) {
      return encoded.toStringUtf8();
    }
    return encoded.substring(0, maxBytes).toStringUtf8() + "… (cut)";
  }
}
