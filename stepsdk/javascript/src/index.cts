// What a team's steps import. It is CommonJS, which projects of both module systems can load.

import type {} from "@cucumber/cucumber";

/** JSON values by key, shared across teams and waits. Reading gives a copy, so set a value again after changing it. */
export interface Session {
  /**
   * Throws if there is no such key. An integer that a number cannot hold is read as a bigint,
   * and such a fraction as an object whose `toString()` has every digit.
   */
  get<T = unknown>(key: string): T;
  has(key: string): boolean;
  /** Throws if JSON cannot hold the value. A bigint is written as a number, and a Date as text. */
  set(key: string, value: unknown): void;
  /** Sets a value that no report, log or trace shows. */
  setSecret(key: string, value: unknown): void;
  delete(key: string): boolean;
  keys(): string[];
}

/** The running step or hook. */
export interface Stepmesh {
  /** An idempotency key to pass to a component. */
  readonly id: string;
  readonly environment: string;
  readonly session: Session;
  /** The run's parameters. */
  readonly params: Readonly<Record<string, string>>;
  /** The headers that make a call to a component part of the scenario's trace. */
  readonly traceHeaders: Readonly<Record<string, string>>;
  /** Aborts at the step's timeout, or when the run is cancelled. Pass it on, as in `fetch(url, { signal })`. */
  readonly stopping: AbortSignal;
  /** Hides a credential of the team's own in all that this step and the next ones leave behind. */
  mask(secret: string): void;
  /** Keeps a file with the step, for reports. */
  attach(name: string, mediaType: string, body: string | Uint8Array): void;
  /** Sleeps, but rejects as soon as the step is asked to stop. */
  sleep(milliseconds: number): Promise<void>;
}

/** The second argument of `Given`, `When` and `Then`. cucumber-js passes over the keys that it does not know. */
export interface StepOptions {
  /** Running the step twice does no harm, so it may follow `within`. */
  repeatable?: boolean;
  /** The session keys that the step reads. "card.<1>" stands for `card.${holder}`, where holder is its first argument. */
  needs?: string[];
  /** The session keys that the step sets. */
  provides?: string[];
  /** Sentences that the pattern matches, for the catalog. */
  examples?: string[];
  description?: string;
  /** cucumber-js's own, in milliseconds. */
  timeout?: number;
  wrapperOptions?: unknown;
}

/** Returns its argument. TypeScript would refuse Stepmesh's keys in a bare object there. */
export function options(given: StepOptions): StepOptions {
  return given;
}

declare module "@cucumber/cucumber" {
  interface IWorld {
    /** Absent under cucumber-js alone, and in the World's constructor. */
    readonly stepmesh: Stepmesh;
  }
  interface World {
    /** Absent under cucumber-js alone, and in the World's constructor. */
    readonly stepmesh: Stepmesh;
  }
}
