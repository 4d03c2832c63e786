// The host's end of one worker process.

import { type ChildProcess, fork } from "node:child_process";
import type { Arguments } from "../arguments.js";
import type { FromWorker, Loaded, ToWorker, Trace, Verdict } from "../exchange.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { ExecuteRequest } from "../generated/stepmesh/step/v1/service_pb.js";
import { StartError } from "../messages.js";
import { grace, within } from "../time.js";

export interface Job {
  verdict: Promise<Verdict>;
  stop(): void;
}

export interface Listener {
  trace(trace: Trace): void;
  /** The team's code has returned, or its process has ended. */
  returned(): void;
}

// In a group of its own, a worker does not get the Ctrl-C that starts the draining, and its children end with it.
const ownGroup = process.platform !== "win32";

export class Worker {
  /** Rejects with a StartError. */
  readonly loaded: Promise<Loaded>;
  readonly ended: Promise<void>;
  /** How the process ended, such as "code 1". Empty while it lives. */
  end = "";
  /** It must take no other scenario. */
  spent = false;
  /** The one run that it serves, from when it may have something to report at that run's end. */
  runId?: string;
  /** The first error that nothing caught while it had no scenario. */
  stray?: Verdict;

  readonly #child: ChildProcess;
  readonly #unjudged = new Map<number, { listener: Listener; judge(verdict: Verdict): void }>();
  readonly #running = new Map<number, Listener>();
  #jobs = 0;

  constructor(
    readonly id: number,
    args: Arguments,
    publishedFiles?: string[],
  ) {
    this.#child = fork(new URL("../worker/main.js", import.meta.url), [String(process.pid)], {
      detached: ownGroup,
      serialization: "advanced",
      // Standard output is left to --manifest.
      stdio: ["ignore", 2, 2, "ipc"],
    });
    this.#child.on("exit", () => this.#killGroup());
    this.#child.on("message", (message: FromWorker) => this.#hear(message));
    this.ended = new Promise<string>((resolve) => {
      this.#child.on("close", (code, signal) => resolve(signal ?? `code ${code}`));
      this.#child.on("error", (error) => resolve(error.message));
    }).then((end) => this.#bury(end));
    this.loaded = this.#load(args, publishedFiles);
  }

  /** Says whether a function that a job has called has yet to return. */
  isRunning(): boolean {
    return this.#running.size > 0;
  }

  run(request: ExecuteRequest, traceparent: string, listener: Listener): Job {
    const job = ++this.#jobs;
    const verdict = new Promise<Verdict>((judge) => this.#unjudged.set(job, { listener, judge }));
    this.#running.set(job, listener);
    this.#send({ type: "run", job, request, traceparent });
    if (this.end) {
      this.#bury(this.end);
    }
    return { verdict, stop: () => this.#send({ type: "stop", job }) };
  }

  /** Lets the process exit by itself if it can, so that it writes such things as its coverage. */
  async close(): Promise<void> {
    this.#send({ type: "exit" });
    await within(grace, this.ended);
    await this.kill();
  }

  kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    return this.ended;
  }

  #load(args: Arguments, publishedFiles?: string[]): Promise<Loaded> {
    return new Promise((resolve, reject) => {
      this.#child.on("message", (message: FromWorker) => {
        if (message.type === "loaded") {
          resolve(message.project);
        } else if (message.type === "refused") {
          reject(new StartError(message.reason));
        }
      });
      this.ended.then(() => reject(new StartError(`the process that loads the project ended with ${this.end}`)));
      this.#send({ type: "load", args, workerId: this.id, publishedFiles });
    });
  }

  #hear(message: FromWorker): void {
    switch (message.type) {
      case "trace":
        this.#unjudged.get(message.job)?.listener.trace(message.trace);
        break;
      case "returned":
        this.#running.get(message.job)?.returned();
        this.#running.delete(message.job);
        break;
      case "stray":
        this.stray ??= message.verdict;
        break;
      case "judged":
        this.spent ||= message.verdict.spent ?? false;
        this.#unjudged.get(message.job)?.judge(message.verdict);
        this.#unjudged.delete(message.job);
    }
  }

  #bury(end: string): void {
    this.end = end;
    const message = `the scenario's worker ended with ${end}, and the step may have had its effect`;
    for (const job of this.#running.keys()) {
      this.#hear({ type: "returned", job });
    }
    for (const job of this.#unjudged.keys()) {
      this.#hear({ type: "judged", job, verdict: { outcome: Outcome.UNKNOWN, message } });
    }
  }

  /** A message can be lost only with the process, whose end is heard of anyway. */
  #send(message: ToWorker): void {
    this.#child.send?.(message, () => {});
  }

  #killGroup(): void {
    if (!ownGroup || !this.#child.pid) {
      return;
    }
    try {
      process.kill(-this.#child.pid, "SIGKILL");
    } catch {
      // The worker has left no children.
    }
  }
}
