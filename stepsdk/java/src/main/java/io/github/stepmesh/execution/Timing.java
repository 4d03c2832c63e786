package io.github.stepmesh.execution;

/** When a handler began and ended, as readings of {@link System#nanoTime}. */
public record Timing(long began, long ended) {
  public long tookNanos() {
    return ended - began;
  }

  /** Says how long ago the handler ended. */
  public long ageNanos() {
    return System.nanoTime() - ended;
  }
}
