// Lets each execution id run once.

import { toBinary } from "@bufbuild/protobuf";
import { type Result, ResultSchema } from "../generated/stepmesh/step/v1/result_pb.js";
import { type Execution, Refusal } from "../generated/stepmesh/step/v1/service_pb.js";

/** A result, with its handler's times as `performance.now` gives them. */
export interface Timed {
  result: Result;
  began: number;
  ended: number;
}

export type Answer = Timed | Refusal;

export interface Progress {
  /** Aborts at Cancel. */
  readonly cancelled: AbortSignal;
  /** Says that the team's code runs no more. Unless the result is abandoned, the ledger knows that by itself. */
  returned(): void;
}

interface Entry {
  ticket: bigint;
  answer: Promise<Answer> | Answer;
  cancel?: AbortController;
}

const defaultLimits = { results: 100_000, bytes: 256 << 20, spent: 100_000 };

/**
 * Ids cannot be remembered for ever, so a clock ticks at each new one, and a request carries an earlier reading of it.
 * Forgetting an id moves the horizon up to that ticket, so a repeat of its request is refused.
 */
export class Ledger {
  clock = 1n;
  /** How many executions have no answer yet. */
  unanswered = 0;

  readonly #limits: typeof defaultLimits;
  readonly #entries = new Map<string, Entry>();
  #horizon = 0n;
  // An abandoned handler may outlive its entry, and its id may then come again.
  readonly #running = new Set<{ id: string }>();
  // The sizes of the kept results, and the ids that have none; oldest first.
  readonly #kept = new Map<string, number>();
  readonly #spent = new Set<string>();
  #keptBytes = 0;

  constructor(limits = defaultLimits) {
    this.#limits = limits;
  }

  /** Calls `run`, which must not reject, unless the execution is known, may have been forgotten, or has an objection. */
  enter(
    execution: Execution,
    objection: Refusal | undefined,
    run: (progress: Progress) => Promise<Answer>,
  ): Promise<Answer> | Answer {
    const known = this.#entries.get(execution.id);
    if (known) {
      return known.answer;
    }
    if (!this.#inRange(execution)) {
      return Refusal.FORGOTTEN;
    }
    if (objection) {
      return objection;
    }
    const entry = this.#add(execution);
    entry.answer = this.#follow(execution.id, entry, run);
    return entry.answer;
  }

  /** Asks an execution to stop, or keeps it from ever starting. */
  cancel(execution: Execution): void {
    const known = this.#entries.get(execution.id);
    if (known) {
      known.cancel?.abort();
    } else if (this.#inRange(execution)) {
      this.#add(execution);
      this.#spend(execution.id, Refusal.CANCELLED);
    }
  }

  release(ids: string[]): void {
    for (const id of ids) {
      this.#drop(id);
    }
  }

  isRunning(id: string): boolean {
    return [...this.#running].some((handler) => handler.id === id);
  }

  isRunningAny(): boolean {
    return this.#running.size > 0;
  }

  keepsResults(): boolean {
    return this.#kept.size > 0;
  }

  #inRange({ ticket }: Execution): boolean {
    return this.#horizon < ticket && ticket <= this.clock;
  }

  #add({ id, ticket }: Execution): Entry {
    const entry: Entry = { ticket, answer: Refusal.FORGOTTEN };
    this.#entries.set(id, entry);
    this.clock++;
    return entry;
  }

  async #follow(id: string, entry: Entry, run: (progress: Progress) => Promise<Answer>): Promise<Answer> {
    const handler = { id };
    const returned = (): void => void this.#running.delete(handler);
    this.#running.add(handler);
    this.unanswered++;
    entry.cancel = new AbortController();
    const answer = await run({ cancelled: entry.cancel.signal, returned });
    entry.cancel = undefined;
    this.unanswered--;
    if (typeof answer === "number") {
      returned();
      this.#spend(id, answer);
      return answer;
    }
    if (!answer.result.abandoned) {
      returned();
    }
    this.#keep(id, toBinary(ResultSchema, answer.result).length);
    return answer;
  }

  #keep(id: string, size: number): void {
    this.#kept.set(id, size);
    this.#keptBytes += size;
    for (const oldest of this.#kept.keys()) {
      const fits = this.#kept.size <= this.#limits.results && this.#keptBytes <= this.#limits.bytes;
      if (fits || oldest === id) {
        return;
      }
      this.#drop(oldest);
    }
  }

  #drop(id: string): void {
    const size = this.#kept.get(id);
    if (size === undefined) {
      return;
    }
    this.#kept.delete(id);
    this.#keptBytes -= size;
    this.#spend(id, Refusal.FORGOTTEN);
  }

  #spend(id: string, refusal: Refusal): void {
    (this.#entries.get(id) as Entry).answer = refusal;
    this.#spent.add(id);
    if (this.#spent.size <= this.#limits.spent) {
      return;
    }
    const oldest = this.#spent.values().next().value as string;
    const { ticket } = this.#entries.get(oldest) as Entry;
    if (ticket > this.#horizon) {
      this.#horizon = ticket;
    }
    this.#spent.delete(oldest);
    this.#entries.delete(oldest);
  }
}
