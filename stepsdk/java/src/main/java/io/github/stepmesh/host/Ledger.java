package io.github.stepmesh.host;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.github.stepmesh.execution.Execution;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.Refusal;

/**
 * Lets each execution id run once.
 *
 * <p>It cannot remember ids for ever, so it keeps a clock that ticks at each new id. Every request
 * carries a reading of it, the ticket, from before the request was first sent. Forgetting an id
 * moves the horizon up to its ticket, so a repeat of that request is refused.
 */
final class Ledger {
  /** Limits the results that nobody has released, and the ids that are remembered without one. */
  record Bounds(int results, long resultBytes, int spent) {
    static final Bounds DEFAULT = new Bounds(100_000, 256 << 20, 100_000);
  }

  /** What a request gets. Only the first request for an id has an execution to start. */
  record Admission(CompletableFuture<Answer> answer, Optional<Execution> toStart) {
    static Admission refused(Refusal refusal) {
      return new Admission(
          CompletableFuture.completedFuture(Answer.refused(refusal)), Optional.empty());
    }
  }

  private record Entry(long ticket, Admission admission) {}

  private final Bounds bounds;
  private final Map<String, Entry> entries = new HashMap<>();
  private final Map<String, Execution> unanswered = new HashMap<>();

  /**
   * The ids of the handlers that have not returned. An abandoned one may outlive its entry, and its
   * id may then come again.
   */
  private final Multiset<String> running = HashMultiset.create();

  /** The sizes of the kept results, oldest first. */
  private final Map<String, Integer> kept = new LinkedHashMap<>();

  /** The ids that have no result any more, oldest first. */
  private final Queue<String> spent = new ArrayDeque<>();

  private long keptBytes;
  private long clock = 1;
  private long horizon;

  Ledger(Bounds bounds) {
    this.bounds = bounds;
  }

  synchronized long ticket() {
    return clock;
  }

  synchronized boolean hasUnanswered() {
    return !unanswered.isEmpty();
  }

  synchronized boolean isRunning(String id) {
    return running.contains(id);
  }

  synchronized boolean isRunningAny() {
    return !running.isEmpty();
  }

  synchronized boolean keepsAny() {
    return !kept.isEmpty();
  }

  /** Finds an id's answer. For a new id it asks for an objection, and then for the execution. */
  synchronized Admission enter(
      Service.Execution asked, Supplier<Optional<Refusal>> objection, Supplier<Execution> make) {
    String id = asked.getId();
    if (entries.containsKey(id)) {
      return entries.get(id).admission();
    }
    if (!inRange(asked)) {
      return Admission.refused(Refusal.REFUSAL_FORGOTTEN);
    }
    Optional<Refusal> refusal = objection.get();
    if (refusal.isPresent()) {
      return Admission.refused(refusal.get());
    }
    Execution execution = make.get();
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    entries.put(id, new Entry(asked.getTicket(), new Admission(answer, Optional.empty())));
    unanswered.put(id, execution);
    running.add(id);
    clock++;
    execution.returned().thenRun(() -> returned(id));
    execution
        .result()
        .thenAccept(
            result -> {
              keep(id, result.getSerializedSize());
              answer.complete(Answer.of(result, execution.timing()));
            });
    return new Admission(answer, Optional.of(execution));
  }

  /** Stops an execution, or keeps it from ever starting. */
  void cancel(Service.Execution asked) {
    // Interrupting a thread may close its channel, which is no work to do under the lock.
    blockUnlessKnown(asked).ifPresent(Execution::cancel);
  }

  private synchronized Optional<Execution> blockUnlessKnown(Service.Execution asked) {
    if (!entries.containsKey(asked.getId()) && inRange(asked)) {
      clock++;
      spend(asked.getId(), asked.getTicket(), Refusal.REFUSAL_CANCELLED);
    }
    return Optional.ofNullable(unanswered.get(asked.getId()));
  }

  synchronized void release(List<String> ids) {
    ids.stream().filter(kept::containsKey).forEach(this::drop);
  }

  /** A ticket too large for a long is negative, and so out of range too. */
  private boolean inRange(Service.Execution asked) {
    return horizon < asked.getTicket() && asked.getTicket() <= clock;
  }

  private synchronized void returned(String id) {
    running.remove(id);
  }

  private synchronized void keep(String id, int size) {
    unanswered.remove(id);
    kept.put(id, size);
    keptBytes += size;
    while (kept.size() > 1
        && (kept.size() > bounds.results() || keptBytes > bounds.resultBytes())) {
      drop(kept.keySet().iterator().next());
    }
  }

  private void drop(String id) {
    keptBytes -= kept.remove(id);
    spend(id, entries.get(id).ticket(), Refusal.REFUSAL_FORGOTTEN);
  }

  private void spend(String id, long ticket, Refusal refusal) {
    entries.put(id, new Entry(ticket, Admission.refused(refusal)));
    spent.add(id);
    if (spent.size() > bounds.spent()) {
      horizon = Math.max(horizon, entries.remove(spent.remove()).ticket());
    }
  }
}
