// Keeps what each run's workers have to report, until the run's end asks for it.

import type { Verdict } from "../exchange.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { Worker } from "./worker.js";

export class Runs {
  // All that have served a run, also those that have ended.
  readonly #workers = new Map<string, Set<Worker>>();
  // A run's end that comes twice must not pass the second time.
  readonly #failures = new Map<string, Verdict>();

  add(runId: string, worker: Worker): void {
    this.#workers.set(runId, (this.#workers.get(runId) ?? new Set<Worker>()).add(worker));
  }

  /** Says whether a run's end is due here. A caller that names no run may never send one. */
  holds(runId: string): boolean {
    return runId !== "" && this.#workers.has(runId);
  }

  holdsAny(): boolean {
    return [...this.#workers.keys()].some((runId) => this.holds(runId));
  }

  /** Returns the first failure among the verdicts of the run's workers. None may hide an unknown outcome. */
  async finish(runId: string, verdictOf: (worker: Worker) => Promise<Verdict>): Promise<Verdict> {
    const verdicts = await Promise.all([...(this.#workers.get(runId) ?? [])].map(verdictOf));
    this.#workers.delete(runId);
    const unknown = verdicts.find(({ outcome }) => outcome === Outcome.UNKNOWN);
    const failure = unknown ?? verdicts.find(({ outcome }) => outcome !== Outcome.PASSED) ?? this.#failures.get(runId);
    if (failure && runId) {
      this.#failures.set(runId, failure);
    }
    return failure ?? { outcome: Outcome.PASSED };
  }
}
