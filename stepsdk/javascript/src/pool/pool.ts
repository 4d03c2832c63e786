// Lends each open scenario a worker, in the order in which they ask.

import { Refusal } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Worker } from "./worker.js";

type Waiter = (turn: Worker | Refusal) => void;

export class Pool {
  readonly #cap: number;
  readonly #start: (id: number) => Worker;
  readonly #workers = new Map<number, Worker>();
  readonly #idle: Worker[] = [];
  readonly #waiters = new Set<Waiter>();
  // While a worker runs AfterAll, none starts: its BeforeAll would meet what the other is taking down.
  readonly #leaving = new Set<Worker>();

  constructor(first: Worker, cap: number, start: (id: number) => Worker) {
    this.#cap = cap;
    this.#start = start;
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
  take(cancelled: AbortSignal): Promise<Worker | Refusal> {
    return new Promise((resolve) => {
      const waiter: Waiter = (turn) => {
        this.#waiters.delete(waiter);
        resolve(turn);
      };
      cancelled.addEventListener("abort", () => waiter(Refusal.CANCELLED));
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
      waiter(Refusal.DRAINING);
    }
  }

  #lend(): void {
    for (const waiter of this.#waiters) {
      const worker = this.#idle.pop() ?? this.#startAnother();
      if (!worker) {
        return;
      }
      waiter(worker);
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
