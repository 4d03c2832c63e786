package io.github.stepmesh.execution;

import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import stepmesh.step.v1.ResultOuterClass.Value;
import stepmesh.step.v1.Service.ExecuteRequest;
import stepmesh.step.v1.Service.Parameter;

/** The secrets to hide in one result. The coordinator masks again, and also finds encoded forms. */
public final class Masks {
  private static final String HIDDEN = "[hidden]";

  /**
   * Keeps small parts of a secret, such as the 1 in {"version": 1}, from blanking unrelated text.
   */
  private static final int MIN_PART = 4;

  private static final int MAX_CREDENTIALS = 64;
  private static final int MAX_CREDENTIAL_LENGTH = 16 << 10;

  /** Carries the credentials that one step showed over to later ones, which may echo them. */
  private static final Set<String> RECENT = new LinkedHashSet<>();

  private final Set<String> secrets = new HashSet<>();
  private final Set<String> credentials = new LinkedHashSet<>();

  Masks(ExecuteRequest request) {
    synchronized (RECENT) {
      secrets.addAll(RECENT);
    }
    request.getParametersMap().values().stream()
        .filter(Parameter::getSecret)
        .forEach(p -> add(p.getValue(), 1));
    request.getSessionMap().values().stream()
        .filter(Value::getSecret)
        .forEach(v -> addJson(v.getJson()));
  }

  /** Hides a credential here and in later steps, and tells the coordinator of it. */
  public synchronized void addCredential(String secret) {
    if (secret.isEmpty()) {
      return;
    }
    secrets.add(secret);
    if (credentials.size() < MAX_CREDENTIALS && secret.length() <= MAX_CREDENTIAL_LENGTH) {
      credentials.add(secret);
    }
    synchronized (RECENT) {
      RECENT.remove(secret);
      RECENT.add(secret);
      if (RECENT.size() > MAX_CREDENTIALS) {
        RECENT.remove(RECENT.iterator().next());
      }
    }
  }

  synchronized List<String> credentials() {
    return List.copyOf(credentials);
  }

  synchronized void addJson(String json) {
    try {
      addLeaves(JsonParser.parseString(json), 1);
    } catch (JsonParseException e) {
      add(json, 1);
    }
  }

  private void addLeaves(JsonElement value, int minLength) {
    if (value.isJsonArray()) {
      value.getAsJsonArray().forEach(item -> addLeaves(item, MIN_PART));
    } else if (value.isJsonObject()) {
      value.getAsJsonObject().asMap().values().forEach(item -> addLeaves(item, MIN_PART));
    } else if (value.isJsonPrimitive() && !value.getAsJsonPrimitive().isBoolean()) {
      add(value.getAsString(), minLength);
    }
  }

  private void add(String secret, int minLength) {
    if (secret.length() >= minLength) {
      secrets.add(secret);
    }
  }

  synchronized boolean finds(String text) {
    return secrets.stream().anyMatch(text::contains);
  }

  /** Marks before it replaces, so that secrets which overlap are all covered. */
  synchronized String hide(String text) {
    BitSet marked = new BitSet();
    for (String secret : secrets) {
      for (int at = text.indexOf(secret);
          at >= 0;
          at = text.indexOf(secret, at + secret.length())) {
        marked.set(at, at + secret.length());
      }
    }
    StringBuilder out = new StringBuilder();
    int copied = 0;
    for (int at = marked.nextSetBit(0); at >= 0; at = marked.nextSetBit(copied)) {
      out.append(text, copied, at).append(HIDDEN);
      copied = marked.nextClearBit(at);
    }
    return out.append(text, copied, text.length()).toString();
  }

  /** Masks before it cuts, so that no cut leaves half of a secret. */
  String hideAndCut(String text, int maxBytes) {
    ByteString hidden = ByteString.copyFromUtf8(hide(text));
    return hidden.size() <= maxBytes
        ? hidden.toStringUtf8()
        : hidden.substring(0, maxBytes).toStringUtf8() + "… (cut)";
  }
}
