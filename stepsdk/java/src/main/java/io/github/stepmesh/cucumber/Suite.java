package io.github.stepmesh.cucumber;

import com.google.common.collect.Lists;
import io.cucumber.core.backend.StaticHookDefinition;
import io.cucumber.core.options.RuntimeOptions;
import io.github.stepmesh.execution.Verdict;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * What all scenarios of a process share: the loaded backends, and the BeforeAll and AfterAll hooks.
 */
final class Suite {
  private static final int MAX_IDLE = 64;

  private final RuntimeOptions options;

  /** Loading scans the class path, so backends go on to a later scenario. */
  private final BlockingQueue<Backends> idle = new ArrayBlockingQueue<>(MAX_IDLE);

  private final ReentrantLock beginning = new ReentrantLock();
  private final List<StaticHookDefinition> beforeAll;
  private final Queue<StaticHookDefinition> notPassed = new ArrayDeque<>();
  private final List<StaticHookDefinition> afterAll;
  private final AtomicBoolean begun = new AtomicBoolean();

  Suite(RuntimeOptions options) {
    this.options = options;
    Backends first = new Backends(options);
    beforeAll = ascending(first.definitions.beforeAll);
    afterAll = Lists.reverse(ascending(first.definitions.afterAll));
    idle.add(first);
  }

  private static List<StaticHookDefinition> ascending(List<StaticHookDefinition> hooks) {
    return hooks.stream().sorted(Comparator.comparingInt(StaticHookDefinition::getOrder)).toList();
  }

  Backends borrow() {
    return Objects.requireNonNullElseGet(idle.poll(), () -> new Backends(options));
  }

  void giveBack(Backends backends) {
    idle.offer(backends);
  }

  /** Runs the BeforeAll hooks that have not passed yet. */
  Verdict begin() {
    try {
      beginning.lockInterruptibly();
    } catch (InterruptedException e) {
      return Verdict.NOT_STARTED;
    }
    try {
      if (!begun.getAndSet(true)) {
        notPassed.clear();
        notPassed.addAll(beforeAll);
      }
      return Verdicts.of(
          () -> {
            for (; !notPassed.isEmpty(); notPassed.remove()) {
              notPassed.element().execute();
            }
          });
    } finally {
      beginning.unlock();
    }
  }

  boolean hasAfterAll() {
    return !afterAll.isEmpty();
  }

  /** Ends the suite while it is still served. A scenario waits for that, and begins it again. */
  Verdict endBetweenScenarios() {
    beginning.lock();
    try {
      return end();
    } finally {
      beginning.unlock();
    }
  }

  /** Runs the AfterAll hooks, if any scenario has begun since they last ran. */
  Verdict end() {
    if (!begun.getAndSet(false)) {
      return Verdict.PASSED;
    }
    return afterAll.stream()
        .map(hook -> Verdicts.of(hook::execute))
        .reduce(Verdict.PASSED, Verdict::and);
  }
}
