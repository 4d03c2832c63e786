package io.github.stepmesh.cucumber;

import com.google.common.collect.Lists;
import io.cucumber.core.backend.HookDefinition;
import io.cucumber.core.backend.Status;
import io.cucumber.core.backend.StepDefinition;
import io.cucumber.tagexpressions.TagExpressionParser;
import io.github.stepmesh.execution.Execution;
import io.github.stepmesh.execution.Verdict;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.Service;
import stepmesh.step.v1.Service.ExecuteRequest;

/**
 * One scenario's objects. All of its steps and hooks run on a thread of its own, because Spring and
 * much existing glue keep a scenario's state in thread-local variables.
 */
final class World {
  static final Verdict LOST =
      Verdict.of(
          Outcome.OUTCOME_STATE_LOST,
          "this process does not have the scenario's state, so the step was not run");

  private final Suite suite;
  private final Catalog catalog;
  private final Locale locale;
  private final ScenarioView view;
  private final ExecutorService thread;

  // Only the scenario's thread touches these. They are set once its objects exist.
  private Backends backends;
  private Types types;

  World(Suite suite, Catalog catalog, Locale locale, Service.Scenario scenario) {
    this.suite = suite;
    this.catalog = catalog;
    this.locale = locale;
    view = new ScenarioView(scenario, locale);
    thread =
        Executors.newSingleThreadExecutor(task -> new Thread(task, "scenario-" + scenario.getId()));
  }

  /** Makes the scenario's objects, and runs its Before hooks, if the check passes. */
  void begin(Execution execution, Supplier<Verdict> check) {
    submit(
        execution,
        () -> {
          Verdict selected = check.get();
          if (!selected.passed()) {
            return selected;
          }
          Verdict ready = execution.shouldStop() ? Verdict.NOT_STARTED : suite.begin();
          if (ready.passed()) {
            ready = Verdicts.of(this::build);
          }
          return ready.passed() ? runHooks(ascending(backends.definitions.before), ready) : ready;
        });
  }

  /** Runs a step between its step hooks. */
  void step(Execution execution) {
    submit(
        execution,
        () -> {
          if (backends == null) {
            return LOST;
          }
          return execution.shouldStop() ? Verdict.NOT_STARTED : runStep(execution.request());
        });
  }

  /**
   * Runs the After hooks and drops the objects. Behind a handler that never returned, that is once
   * it does.
   */
  void end(Execution execution) {
    submit(
        execution,
        () -> {
          if (backends == null) {
            return Verdict.PASSED;
          }
          if (execution.request().getScenario().getFailed() && view.getStatus() != Status.PENDING) {
            view.showOutcome(Outcome.OUTCOME_FAILED);
          }
          return runHooks(descending(backends.definitions.after), Verdict.PASSED)
              .and(Verdicts.of(this::dispose));
        });
    thread.shutdown();
  }

  /** Drops the objects of a scenario whose end has not come. */
  void discard() {
    thread.execute(this::dispose);
    thread.shutdown();
  }

  private void submit(Execution execution, Supplier<Verdict> handler) {
    thread.execute(
        () -> {
          view.showRunning(Optional.of(execution));
          execution.run(handler);
          view.showRunning(Optional.empty());
        });
  }

  private void build() {
    Backends borrowed = suite.borrow();
    try {
      borrowed.buildWorld();
      types = new Types(borrowed.definitions, locale);
    } catch (RuntimeException | Error e) {
      // What has started must stop. The first error is the one to report.
      Verdicts.of(borrowed::disposeWorld);
      throw e;
    }
    backends = borrowed;
  }

  private void dispose() {
    if (backends != null) {
      backends.disposeWorld();
      suite.giveBack(backends);
      backends = null;
    }
  }

  private Verdict runStep(ExecuteRequest request) {
    // A step that follows a failure is another try of "within".
    view.showOutcome(Outcome.OUTCOME_PASSED);
    Verdict verdict = runHooks(ascending(backends.definitions.beforeStep), Verdict.PASSED);
    if (verdict.passed()) {
      verdict =
          Verdicts.of(
              () -> {
                StepDefinition definition =
                    catalog.find(request.getDefinitionId(), backends.definitions);
                definition.execute(types.arguments(definition, request.getStep()));
              });
      view.showOutcome(verdict.outcome());
    }
    return runHooks(descending(backends.definitions.afterStep), verdict);
  }

  /** As in Cucumber, a hook that fails does not hold back the others of its kind. */
  private Verdict runHooks(List<HookDefinition> hooks, Verdict soFar) {
    List<String> tags = List.copyOf(view.getSourceTagNames());
    Verdict verdict = soFar;
    for (HookDefinition hook : hooks) {
      if (TagExpressionParser.parse(hook.getTagExpression()).evaluate(tags)) {
        verdict = verdict.and(Verdicts.of(() -> hook.execute(view)));
        if (!verdict.passed() && !view.isFailed()) {
          view.showOutcome(verdict.outcome());
        }
      }
    }
    return verdict;
  }

  private static List<HookDefinition> ascending(List<HookDefinition> hooks) {
    return hooks.stream().sorted(Comparator.comparingInt(HookDefinition::getOrder)).toList();
  }

  private static List<HookDefinition> descending(List<HookDefinition> hooks) {
    return Lists.reverse(ascending(hooks));
  }
}
