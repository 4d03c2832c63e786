package io.github.stepmesh.execution;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashSet;
import java.util.Set;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.ResultOuterClass.Result;
import stepmesh.step.v1.ResultOuterClass.Value;

/** What one result tells the coordinator to hide. The host itself hides nothing. */
public final class Masks {
  private static final int MAX_BYTES = 8 << 20;
  private static final int MAX_RECENT = 64;
  private static final int MAX_RECENT_LENGTH = 16 << 10;

  /**
   * Carries what one step has masked over to other scenarios, since a team may keep a token for all
   * of them.
   */
  private static final Set<String> RECENT = new LinkedHashSet<>();

  private final Set<String> secrets = new LinkedHashSet<>();

  Masks() {}

  /** Has the coordinator hide a credential, here and in later steps. */
  public void addCredential(String secret) {
    add(secret);
    if (secret.length() > MAX_RECENT_LENGTH) {
      return;
    }
    synchronized (RECENT) {
      RECENT.remove(secret);
      RECENT.add(secret);
      if (RECENT.size() > MAX_RECENT) {
        RECENT.remove(RECENT.iterator().next());
      }
    }
  }

  synchronized void add(String secret) {
    secrets.add(secret);
  }

  /**
   * Adds those that are not among the result's changes. With too many, nothing is left that could
   * show one.
   */
  synchronized void addTo(Result.Builder result) {
    Set<String> masks = new LinkedHashSet<>(secrets);
    synchronized (RECENT) {
      masks.addAll(RECENT);
    }
    masks.remove("");
    result.getChangesMap().values().stream()
        .filter(Value::getSecret)
        .map(Value::getJson)
        .forEach(masks::remove);
    if (masks.stream().mapToLong(mask -> mask.getBytes(UTF_8).length).sum() <= MAX_BYTES) {
      result.addAllMasks(masks);
      return;
    }
    result
        .setOutcome(Outcome.OUTCOME_FAILED)
        .setMessage(
            "a step may mask %s MiB; all that this one left behind was dropped"
                .formatted(MAX_BYTES >> 20))
        .clearStack()
        .clearChanges()
        .clearEvidence();
  }
}
