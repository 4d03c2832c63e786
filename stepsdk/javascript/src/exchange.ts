// What the host and a worker send each other.

import type { Arguments } from "./arguments.js";
import type { Manifest } from "./generated/stepmesh/step/v1/manifest_pb.js";
import type { Outcome } from "./generated/stepmesh/step/v1/result_pb.js";
import type { ExecuteRequest } from "./generated/stepmesh/step/v1/service_pb.js";

/** The ids of the host's own hooks. They make a scenario's World, drop it, and end a run. */
export const hookIds = { begin: "cucumber-js-begin", end: "cucumber-js-end", finish: "cucumber-js-finish" };

export const logType = "text/x.cucumber.log+plain";

export type ToWorker =
  | { type: "load"; args: Arguments; workerId: number; publishedFiles?: string[] }
  | { type: "run"; job: number; request: ExecuteRequest; traceparent: string }
  | { type: "stop"; job: number }
  | { type: "exit" };

export type FromWorker =
  | { type: "loaded"; project: Loaded }
  | { type: "refused"; reason: string }
  | { type: "trace"; job: number; trace: Trace }
  // An error that nothing caught came while no scenario was open.
  | { type: "stray"; verdict: Verdict }
  | { type: "judged"; job: number; verdict: Verdict }
  // All of the team's functions that the job called have returned. It comes before the verdict, unless that is abandoned.
  | { type: "returned"; job: number };

export interface Loaded {
  manifest: Manifest;
  warnings: string[];
  workers: number;
  hasAfterAll: boolean;
  /** The time for all BeforeAll hooks, and for all AfterAll hooks, in milliseconds. */
  limits: { begin: number; finish: number };
}

/** What a job leaves behind. Each is sent at once, so that it outlasts a worker that hangs or dies. */
export type Trace =
  | { type: "output"; text: string }
  | { type: "attachment"; name: string; mediaType: string; body: string | Uint8Array }
  | { type: "mask"; secret: string }
  | { type: "read"; key: string }
  | { type: "change"; key: string; json: string; secret: boolean };

export interface Verdict {
  outcome: Outcome;
  message?: string;
  errorType?: string;
  stack?: string;
  abandoned?: boolean;
  /** The worker must take no other scenario. */
  spent?: boolean;
  /** The team's code has left something open, such as a timer, which may yet throw. */
  busy?: boolean;
}
