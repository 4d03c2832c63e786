// Lends each open scenario a worker that has served no other run, in the order in which they ask.

import { Refusal } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Worker } from "./worker.js";

interface Waiter {
  runId: string;
  answer(turn: Worker | Refusal): void;
}

export class Pool {
  readonly #cap: number;
  readonly #start: (id: number) => Worker;
  readonly #retire: (worker: Worker) => void;
  readonly #workers = new Map<number, Worker>();
  readonly #idle: Worker[] = [];
  readonly #waiters = new Set<Waiter>();
  // While a worker runs AfterAll, none starts: its BeforeAll would meet what the other is taking down.
  readonly #leaving = new Set<Worker>();

  /** `retire` must withdraw the worker at once, and then end it. */
  constructor(first: Worker, cap: number, start: (id: number) => Worker, retire: (worker: Worker) => void) {
    this.#cap = cap;
    this.#start = start;
    this.#retire = retire;
    this.#add(first);
    this.#idle.push(first);
  }

  get workers(): Worker[] {
    return [...this.#workers.values()];
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  /** Says whether every worker is lent. */
  isFull(): boolean {
    return this.#idle.length === 0 && this.#workers.size - this.#leaving.size >= this.#cap;
  }

  /** Waits for a worker, which may still be loading the project. */
  take(runId: string, cancelled: AbortSignal): Promise<Worker | Refusal> {
    return new Promise((resolve) => {
      const answer = (turn: Worker | Refusal): void => {
        this.#waiters.delete(waiter);
        resolve(turn);
      };
      const waiter = { runId, answer };
      cancelled.addEventListener("abort", () => answer(Refusal.CANCELLED));
      this.#waiters.add(waiter);
      this.#lend();
    });
  }

  giveBack(worker: Worker): void {
    if (!worker.end) {
      this.#idle.push(worker);
    }
    this.#lend();
  }

  /** Says that a worker is about to end. */
  withdraw(worker: Worker): void {
    this.#removeFromIdle(worker);
    if (!worker.end) {
      this.#leaving.add(worker);
    }
  }

  turnAway(): void {
    for (const waiter of this.#waiters) {
      waiter.answer(Refusal.DRAINING);
    }
  }

  #lend(): void {
    for (const waiter of this.#waiters) {
      const worker = this.#idle.findLast(({ runId = waiter.runId }) => runId === waiter.runId) ?? this.#startAnother();
      if (worker) {
        this.#removeFromIdle(worker);
        waiter.answer(worker);
      } else {
        this.#makeRoom();
      }
    }
  }

  /** Retires the worker that has been idle longest, unless another's place is about to be free. */
  #makeRoom(): void {
    const [oldest] = this.#idle;
    if (oldest && this.#leaving.size === 0) {
      this.#retire(oldest);
    }
  }

  #startAnother(): Worker | undefined {
    if (this.#workers.size >= this.#cap || this.#leaving.size > 0) {
      return undefined;
    }
    let id = 0;
    while (this.#workers.has(id)) {
      id++;
    }
    return this.#add(this.#start(id));
  }

  #add(worker: Worker): Worker {
    this.#workers.set(worker.id, worker);
    worker.ended.then(() => {
      this.#workers.delete(worker.id);
      this.#leaving.delete(worker);
      this.#removeFromIdle(worker);
      this.#lend();
    });
    return worker;
  }

  #removeFromIdle(worker: Worker): void {
    if (this.#idle.includes(worker)) {
      this.#idle.splice(this.#idle.indexOf(worker), 1);
    }
  }
}
