// One run of a step or hook: what the team's code sees of it, and the calls to that code.

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Trace, Verdict } from "../exchange.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { ExecuteRequest } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Stepmesh } from "../index.cjs";
import { grace, within } from "../time.js";
import type { Definition } from "./cucumber.js";
import { failure, isError } from "./failure.js";
import { SharedSession } from "./session.js";

/** What became of one of the team's functions. */
export interface Ending extends Verdict {
  error?: unknown;
}

export function thrown(error: unknown): Ending {
  return { ...failure(error), error };
}

export class Execution {
  readonly session: SharedSession;
  readonly stepmesh: Stepmesh;
  /** Its verdict is given, or the host has gone on without one. */
  closed = false;
  /** The first error that nothing caught while it ran. */
  stray?: Ending;

  readonly #send: (trace: Trace) => void;
  readonly #stop = new AbortController();
  readonly #running = new Set<Promise<Ending>>();
  #interrupt?: (stray: Ending) => void;
  #askedToStop = false;

  constructor(
    readonly request: ExecuteRequest,
    traceparent: string,
    send: (trace: Trace) => void,
  ) {
    const { signal } = this.#stop;
    const params = Object.entries(request.parameters).map(([name, { value }]) => [name, value]);
    this.#send = send;
    this.session = new SharedSession(request.session, (trace) => this.leave(trace));
    this.stepmesh = {
      id: request.execution?.id ?? "",
      environment: request.environment,
      session: this.session,
      params: Object.freeze(Object.fromEntries(params)),
      traceHeaders: { traceparent },
      stopping: signal,
      mask: (secret) => this.#mask(secret),
      attach: (name, mediaType, body) => this.#attach(name, mediaType, body),
      sleep: (milliseconds) => sleep(milliseconds, undefined, { signal }),
    };
  }

  leave(trace: Trace): void {
    if (!this.closed) {
      this.#send(trace);
    } else if (trace.type !== "read") {
      throw new Error("its step has ended, so nothing can be attached, set or masked; await this in the step");
    }
  }

  /** The host asks for this, at a cancellation or at its own time limit. */
  stop(): void {
    this.#askedToStop = true;
    this.#stop.abort();
  }

  blame(stray: Ending): void {
    this.stray ??= stray;
    this.#interrupt?.(stray);
  }

  isRunning(): boolean {
    return this.#running.size > 0;
  }

  /** Waits until every function that was called has returned, also one that was given up. */
  async returned(): Promise<void> {
    await Promise.all(this.#running);
  }

  /** Calls a function as cucumber-js does, but keeps track of it after its timeout. */
  async call(definition: Definition, self: object, args: unknown[], timeout: number): Promise<Ending> {
    if (this.#askedToStop || this.closed) {
      return { outcome: Outcome.CANCELLED, message: "the step was asked to stop" };
    }
    const interrupted = new Promise<Ending>((resolve) => {
      this.#interrupt = resolve;
    });
    const running = invoke(definition, self, args).then(fromValue, (error) => this.#fromError(error));
    this.#running.add(running);
    void running.then(() => this.#running.delete(running));
    // A run with no timeouts lifts cucumber-js's too, as for a breakpoint.
    const ending = await within(this.request.timeout ? timeout : Infinity, Promise.race([running, interrupted]));
    if (this.#running.has(running)) {
      this.#stop.abort();
      await within(grace, running);
    }
    // Node reports a rejection that nothing handles only when the running task has ended.
    await setImmediate();
    return this.stray && ending?.outcome === Outcome.PASSED ? this.stray : (ending ?? timedOut(timeout));
  }

  #fromError(error: unknown): Ending {
    const ending = thrown(error ?? new Error("the function rejected with no reason"));
    if (this.#askedToStop && isError(error) && error.name === "AbortError") {
      return { ...ending, outcome: Outcome.CANCELLED };
    }
    return ending;
  }

  #mask(secret: unknown): void {
    if (typeof secret !== "string") {
      throw new TypeError(`mask takes a string, not ${typeof secret}`);
    }
    this.leave({ type: "mask", secret });
  }

  #attach(name: unknown, mediaType: unknown, body: unknown): void {
    const isBody = typeof body === "string" || body instanceof Uint8Array;
    if (typeof name !== "string" || typeof mediaType !== "string" || !isBody) {
      throw new TypeError("stepmesh.attach takes a name, a media type, and a string or bytes");
    }
    this.leave({ type: "attachment", name, mediaType, body });
  }
}

/** A function that has one more parameter than there are arguments ends when it calls that one. */
async function invoke({ code }: Definition, self: object, args: unknown[]): Promise<unknown> {
  let callback: (error?: unknown, value?: unknown) => void = () => {};
  const calledBack = new Promise<{ error: unknown; value: unknown }>((resolve) => {
    callback = (error, value) => resolve({ error, value });
  });
  const returned = code.call(self, ...args, callback);
  if (code.length !== args.length + 1) {
    return returned;
  }
  if (typeof (returned as PromiseLike<unknown> | undefined)?.then === "function") {
    throw new Error(
      "the function both takes a callback and returns a promise; remove its last parameter, or the promise",
    );
  }
  const { error, value } = await calledBack;
  if (error !== undefined && error !== null) {
    throw error;
  }
  return value;
}

function fromValue(value: unknown): Ending {
  if (value === "pending") {
    return { outcome: Outcome.PENDING };
  }
  return { outcome: value === "skipped" ? Outcome.SKIPPED : Outcome.PASSED };
}

function timedOut(timeout: number): Ending {
  const message = `the function took longer than its timeout in cucumber-js, ${timeout} milliseconds`;
  return { outcome: Outcome.TIMED_OUT, message, error: new Error(message) };
}
