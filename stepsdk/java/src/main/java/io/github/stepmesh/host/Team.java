package io.github.stepmesh.host;

import io.github.stepmesh.execution.Execution;
import stepmesh.step.v1.ManifestOuterClass.Manifest;

/** The steps that a host serves. */
public interface Team {
  Manifest manifest();

  /** Runs a definition of the manifest on another thread, and returns at once. */
  void start(Execution execution);

  /** Says whether a scenario has state in this process. */
  boolean holds(String scenarioId);

  /** Says whether any scenario has. */
  boolean holdsAny();

  /** Is called once the team is no longer served. */
  void close();
}
