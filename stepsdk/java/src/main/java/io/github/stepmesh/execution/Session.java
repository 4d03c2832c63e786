package io.github.stepmesh.execution;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import stepmesh.step.v1.ResultOuterClass.Result;
import stepmesh.step.v1.ResultOuterClass.Value;

/** The session that an execution was sent, and what it did with it. */
public final class Session {
  private static final int MAX_BYTES = 4 << 20;
  private static final int MAX_KEYS = 1000;
  private static final int MAX_KEY_BYTES = 200;

  private final Map<String, Value> values;
  private final Masks masks;
  private final Set<String> reads = new LinkedHashSet<>();
  private final Map<String, Value> changes = new HashMap<>();
  private boolean closed;

  Session(Map<String, Value> sent, Masks masks) {
    this.values = new TreeMap<>(sent);
    this.masks = masks;
  }

  public synchronized List<String> keys() {
    return List.copyOf(values.keySet());
  }

  /** Names those who have "parcel" if "parcel.Sam" is missing, and otherwise every key. */
  public synchronized String others(String missing) {
    String family = missing.split("\\.", 2)[0];
    List<String> names =
        values.keySet().stream()
            .filter(key -> key.startsWith(family + "."))
            .map(key -> key.substring(family.length() + 1))
            .toList();
    if (names.isEmpty()) {
      return keys().toString();
    }
    return "\"%s\" for %s".formatted(family, String.join(", ", names));
  }

  /** Returns a key's JSON. */
  public synchronized Optional<String> get(String key) {
    checkUse(key);
    if (reads.size() < MAX_KEYS) {
      reads.add(key);
    }
    return Optional.ofNullable(values.get(key)).map(Value::getJson).filter(json -> !json.isEmpty());
  }

  /** Changes a key. Empty JSON deletes it. */
  public synchronized void set(String key, String json, boolean secret) {
    if (secret) {
      masks.add(json);
    }
    checkUse(key);
    Value value = Value.newBuilder().setJson(json).setSecret(secret).build();
    if (json.isEmpty()) {
      values.remove(key);
    } else {
      checkRoom(key, value);
      values.put(key, value);
    }
    changes.put(key, value);
  }

  private void checkUse(String key) {
    if (closed) {
      throw new IllegalStateException(
          "this step has ended; call Step.current() in each step that needs the session");
    }
    if (key.isEmpty() || key.getBytes(UTF_8).length > MAX_KEY_BYTES) {
      throw new IllegalArgumentException(
          "\"%.40s\" cannot be a session key: use 1 to %s bytes".formatted(key, MAX_KEY_BYTES));
    }
  }

  private void checkRoom(String key, Value value) {
    Map<String, Value> next = new HashMap<>(values);
    next.put(key, value);
    long size = next.values().stream().mapToLong(v -> v.getJsonBytes().size()).sum();
    if (size > MAX_BYTES || next.size() > MAX_KEYS) {
      throw new IllegalArgumentException(
          "setting \"%s\" would make the session %s bytes in %s keys; the limits are %s and %s. Attach large data instead"
              .formatted(key, size, next.size(), MAX_BYTES, MAX_KEYS));
    }
  }

  /** Reports the reads and changes. */
  synchronized void close(Result.Builder result) {
    closed = true;
    result.addAllReads(reads);
    result.putAllChanges(changes);
  }
}
