package io.github.stepmesh.cucumber;

import io.cucumber.core.options.CucumberPropertiesParser;
import io.github.stepmesh.execution.Execution;
import io.github.stepmesh.execution.Verdict;
import io.github.stepmesh.host.Team;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import stepmesh.step.v1.ManifestOuterClass.Manifest;
import stepmesh.step.v1.ResultOuterClass.Outcome;
import stepmesh.step.v1.Service;

/** The glue on the class path, with the worlds of the scenarios that it takes part in. */
public final class CucumberTeam implements Team {
  /** Bounds the threads of scenarios whose end never comes. The oldest is dropped first. */
  private static final int MAX_OPEN = 10_000;

  private static final Verdict EVICTED =
      Verdict.of(
          Outcome.OUTCOME_STATE_LOST,
          "this process has dropped scenarios' state at its limit, and does not have this one's,"
              + " so the after-hooks were not run");

  private final int maxOpen;
  private final Suite suite;
  private final Catalog catalog;
  private final Manifest manifest;
  private final Locale locale;
  private final Consumer<String> warnings;
  private final Map<String, World> worlds = new LinkedHashMap<>();
  private final ChangedFiles changedFiles;
  private final boolean endsWithRun;

  /** The runs that have been told to end the suite. Others may use a copy that was kept. */
  private final Set<String> runs = new HashSet<>();

  private boolean hasEvicted;

  /**
   * Loads the glue. Faults that do not stop a service go to warnings. A process that serves one run
   * has its AfterAll hooks run as part of that run.
   */
  public CucumberTeam(TeamOptions options, boolean oneRun, Consumer<String> warnings) {
    this(options, oneRun, warnings, MAX_OPEN);
  }

  CucumberTeam(TeamOptions options, boolean oneRun, Consumer<String> warnings, int maxOpen) {
    this.warnings = warnings;
    this.maxOpen = maxOpen;
    locale = options.locale();
    suite = new Suite(new CucumberPropertiesParser().parse(options.cucumber()).build());
    endsWithRun = oneRun && suite.hasAfterAll();
    OwnSuites ownSuites = new OwnSuites(options, Configuration.read());
    Backends backends = suite.borrow();
    catalog =
        backends.survey(definitions -> new Catalog(definitions, ownSuites, options, warnings));
    suite.giveBack(backends);
    manifest = catalog.manifest();
    changedFiles = new ChangedFiles(ownSuites, manifest.getOwnSuite());
  }

  @Override
  public Manifest manifest() {
    return manifest;
  }

  @Override
  public void start(Execution execution) {
    try {
      dispatch(execution).ifPresent(verdict -> execution.run(() -> verdict));
    } catch (RuntimeException | Error e) {
      // The system may have no thread left, or the class path may lack a class. An execution with
      // no
      // result would be waited for without end.
      execution.run(() -> Verdict.failed(e));
    }
  }

  /** Hands an execution to its world, or returns its verdict if there is none. */
  private synchronized Optional<Verdict> dispatch(Execution execution) {
    Service.Scenario scenario = execution.request().getScenario();
    String definition = execution.request().getDefinitionId();
    if (definition.equals(Catalog.BEGIN)) {
      if (endsWithRun) {
        runs.add(scenario.getRunId());
        execution.holdRun();
      }
      open(scenario).begin(execution, changedFiles.checkFor(scenario));
    } else if (definition.equals(Catalog.END_RUN)) {
      if (!runs.remove(scenario.getRunId()) || !runs.isEmpty()) {
        return Optional.of(Verdict.PASSED);
      }
      new Thread(() -> execution.run(suite::endBetweenScenarios), "after-all").start();
    } else if (!holds(scenario.getId())) {
      return Optional.of(definition.equals(Catalog.END) ? endWithoutWorld(scenario) : World.LOST);
    } else if (definition.equals(Catalog.END)) {
      worlds.remove(scenario.getId()).end(execution);
    } else {
      worlds.get(scenario.getId()).step(execution);
    }
    return Optional.empty();
  }

  /**
   * There is no world if an earlier team's before-hook failed or skipped the scenario. But an After
   * hook may assert, so a scenario that may have been evicted must not pass without it.
   */
  private Verdict endWithoutWorld(Service.Scenario scenario) {
    return hasEvicted && !scenario.getFailed() ? EVICTED : Verdict.PASSED;
  }

  private World open(Service.Scenario scenario) {
    World world = new World(suite, catalog, locale, scenario);
    Optional.ofNullable(worlds.put(scenario.getId(), world)).ifPresent(World::discard);
    if (worlds.size() > maxOpen) {
      hasEvicted = true;
      worlds.remove(worlds.keySet().iterator().next()).discard();
      warnings.accept(
          "dropped the oldest scenario's state, as " + maxOpen + " are open. Run more instances");
    }
    return world;
  }

  @Override
  public synchronized boolean holds(String scenarioId) {
    return worlds.containsKey(scenarioId);
  }

  @Override
  public synchronized boolean holdsAny() {
    return !worlds.isEmpty();
  }

  @Override
  public void close() {
    Verdict verdict = suite.end();
    if (!verdict.passed()) {
      throw new IllegalStateException(
          "an @AfterAll hook failed: " + verdict.message() + "\n" + verdict.stack());
    }
  }
}
