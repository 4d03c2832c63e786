// Takes each request to the worker of its scenario.

import { create, toBinary } from "@bufbuild/protobuf";
import { durationFromMs, durationMs } from "@bufbuild/protobuf/wkt";
import type { Arguments } from "../arguments.js";
import { hookIds, type Loaded, type Verdict } from "../exchange.js";
import { HookKind, type Manifest, ManifestSchema } from "../generated/stepmesh/step/v1/manifest_pb.js";
import { Outcome, RunHoldSchema } from "../generated/stepmesh/step/v1/result_pb.js";
import { type ExecuteRequest, ExecuteRequestSchema, Refusal } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Answer, Progress } from "../host/ledger.js";
import { RecentMasks, Report } from "../host/report.js";
import type { Team } from "../host/service.js";
import { maxManifestBytes, readStepsFiles } from "../host/steps-files.js";
import { messageOf, StartError, say } from "../messages.js";
import { within } from "../time.js";
import { Pool } from "./pool.js";
import { Runs } from "./runs.js";
import { supervise } from "./supervise.js";
import { FeatureTexts } from "./texts.js";
import { Worker } from "./worker.js";

const maxPatterns = 20_000;
const loadLimit = 5 * 60_000;
const passed: Verdict = { outcome: Outcome.PASSED };

export class CucumberTeam implements Team {
  readonly manifest: Manifest;

  readonly #limits: Loaded["limits"];
  readonly #pool: Pool;
  readonly #hasAfterAll: boolean;
  readonly #runs = new Runs();
  readonly #open = new Map<string, Worker>();
  readonly #queued = new Set<string>();
  readonly #names: Map<string, string>;
  readonly #retiring = new WeakMap<Worker, Promise<Verdict>>();
  readonly #recent = new RecentMasks();
  readonly #texts = new FeatureTexts();

  static async load(args: Arguments): Promise<CucumberTeam> {
    const stepsFiles = readStepsFiles(args.steps);
    const first = new Worker(0, args);
    const project = await first.loaded;
    project.manifest.stepsFiles = stepsFiles;
    checkSize(project.manifest);
    for (const warning of project.warnings) {
      say(`warning: ${warning}`);
    }
    return new CucumberTeam(project, first, args);
  }

  private constructor({ manifest, limits, workers, hasAfterAll }: Loaded, first: Worker, args: Arguments) {
    this.manifest = manifest;
    this.#limits = limits;
    this.#hasAfterAll = hasAfterAll;
    const publishedFiles = manifest.ownSuite?.files.map(({ sha256 }) => sha256) ?? [];
    const start = (id: number): Worker => new Worker(id, args, publishedFiles);
    this.#pool = new Pool(first, workers, start, (worker) => void this.#retireAndLog(worker));
    this.#names = new Map([
      ...manifest.patterns.map(({ id, source }) => [id, source] as const),
      ...manifest.hooks.map(({ id, name }) => [id, name] as const),
    ]);
  }

  holds(request: ExecuteRequest): boolean {
    return request.definitionId === hookIds.finish
      ? this.#runs.holds(runId(request))
      : this.#open.has(scenarioId(request));
  }

  isOpen(): boolean {
    return this.#open.size > 0 || this.#runs.holdsAny();
  }

  isQueued(executionId: string): boolean {
    return this.#queued.has(executionId);
  }

  turnAway(): void {
    this.#pool.turnAway();
  }

  async execute(request: ExecuteRequest, progress: Progress): Promise<Answer> {
    const answer = await this.#execute(request, progress);
    if (typeof answer !== "number" && !request.step && this.#runs.holds(runId(request))) {
      // Only the run's end lifts the hold, so there is no later version.
      answer.result.runHold = create(RunHoldSchema, { held: true, version: 1n });
    }
    return answer;
  }

  async #execute(request: ExecuteRequest, progress: Progress): Promise<Answer> {
    if (request.definitionId === hookIds.begin) {
      return this.#begin(request, progress);
    }
    const report = this.#report(request);
    if (request.definitionId === hookIds.finish) {
      return report.finish(await this.#finishRun(request, report));
    }
    const worker = this.#open.get(scenarioId(request));
    const verdict =
      worker && !worker.end
        ? await this.#run(worker, request, report, limitOf(request), progress)
        : this.#withoutState(request, worker);
    if (worker && request.definitionId === hookIds.end) {
      if (verdict.busy || worker.stray) {
        this.#bind(worker, request);
      }
      this.#end(scenarioId(request), worker);
    }
    return report.finish(verdict);
  }

  /** Runs AfterAll, and ends the workers. */
  async close(patience = Infinity): Promise<void> {
    await within(patience, Promise.all(this.#pool.workers.map((worker) => this.#retireAndLog(worker))));
    await Promise.all(this.#pool.workers.map((worker) => worker.kill()));
  }

  /** The time that a scenario waits for its worker counts against no limit. */
  async #begin(request: ExecuteRequest, progress: Progress): Promise<Answer> {
    if (request.scenario?.feature) {
      this.#texts.complete(request.scenario.feature);
    }
    const worker = this.#open.get(scenarioId(request)) ?? (await this.#waitForWorker(request, progress));
    if (typeof worker === "number") {
      return worker;
    }
    this.#open.set(scenarioId(request), worker);
    const fault = await this.#faultInLoading(worker);
    const report = this.#report(request);
    if (fault) {
      this.#open.delete(scenarioId(request));
      await worker.kill();
      return report.finish({ outcome: Outcome.FAILED, message: `a new worker cannot serve the project: ${fault}` });
    }
    if (progress.cancelled.aborted) {
      this.#end(scenarioId(request), worker);
      return Refusal.CANCELLED;
    }
    if (this.#hasAfterAll || worker.stray) {
      this.#bind(worker, request);
    }
    const limit = request.timeout ? this.#limits.begin : Infinity;
    return report.finish(await this.#run(worker, request, report, limit, progress));
  }

  /** Until a worker may have something to report at a run's end, all runs share it. */
  #bind(worker: Worker, request: ExecuteRequest): void {
    worker.runId ??= runId(request);
    this.#runs.add(worker.runId, worker);
  }

  async #waitForWorker(request: ExecuteRequest, progress: Progress): Promise<Worker | Refusal> {
    if (this.#pool.isFull() && this.#pool.waiting === 0) {
      say(
        `a scenario waits for its turn, as all ${this.#pool.workers.length} workers have one; --workers sets the cap`,
      );
    }
    const id = request.execution?.id ?? "";
    this.#queued.add(id);
    const turn = await this.#pool.take(runId(request), progress.cancelled);
    this.#queued.delete(id);
    return turn;
  }

  async #faultInLoading(worker: Worker): Promise<string> {
    try {
      const project = await within(loadLimit, worker.loaded);
      if (!project) {
        return "loading it took over 5 minutes";
      }
      const { patterns, hooks } = project.manifest;
      const ids = [...patterns, ...hooks].map(({ id }) => id);
      const same = ids.length === this.#names.size && ids.every((id) => this.#names.has(id));
      return same ? "" : "its steps or hooks have changed since the service started, so restart the service";
    } catch (error) {
      return messageOf(error);
    }
  }

  #run(worker: Worker, request: ExecuteRequest, report: Report, limit: number, progress?: Progress): Promise<Verdict> {
    const job = worker.run(request, report.traceparent, {
      trace: (trace) => report.add(trace),
      returned: () => progress?.returned(),
    });
    return supervise(job, limit, progress?.cancelled);
  }

  #withoutState(request: ExecuteRequest, dead: Worker | undefined): Verdict {
    const cleansUp = this.manifest.hooks.some(
      ({ id, kind }) => id === request.definitionId && kind === HookKind.AFTER_SCENARIO,
    );
    // A scenario never began here if an earlier team's before-hook failed or skipped it.
    if (cleansUp && !dead) {
      return passed;
    }
    if (request.definitionId === hookIds.end && request.scenario?.failed) {
      return passed;
    }
    const reason = dead ? `the scenario's worker has ended with ${dead.end}` : "no worker has the scenario's World";
    return { outcome: Outcome.STATE_LOST, message: `${reason}, so this was not run` };
  }

  /** Code that is still running could act on the next scenario's module variables, so its worker is not used again. */
  #end(scenario: string, worker: Worker): void {
    if (!this.#open.delete(scenario)) {
      return;
    }
    if (worker.spent || worker.isRunning()) {
      void this.#retireAndLog(worker);
    } else {
      this.#pool.giveBack(worker);
    }
  }

  /** AfterAll may assert, so a run passes only if it has passed in each of the run's workers. */
  #finishRun(request: ExecuteRequest, report: Report): Promise<Verdict> {
    return this.#runs.finish(runId(request), async (worker) => {
      if ([...this.#open.values()].includes(worker)) {
        return { outcome: Outcome.FAILED, message: "a worker still has a scenario open, so its AfterAll was not run" };
      }
      return this.#retire(worker, request, report);
    });
  }

  async #retireAndLog(worker: Worker): Promise<void> {
    const timeout = durationFromMs(this.#limits.finish);
    const request = create(ExecuteRequestSchema, { definitionId: hookIds.finish, timeout });
    const verdict = await this.#retire(worker, request, this.#report(request));
    if (verdict.outcome !== Outcome.PASSED) {
      say(`warning: ${this.#names.get(hookIds.finish)} failed: ${verdict.message}\n${verdict.stack ?? ""}`.trimEnd());
    }
  }

  #retire(worker: Worker, request: ExecuteRequest, report: Report): Promise<Verdict> {
    const retiring = this.#retiring.get(worker) ?? this.#finishWorker(worker, request, report);
    this.#retiring.set(worker, retiring);
    return retiring;
  }

  async #finishWorker(worker: Worker, request: ExecuteRequest, report: Report): Promise<Verdict> {
    this.#pool.withdraw(worker);
    const verdict = await this.#afterAll(worker, request, report);
    await worker.close();
    const stray = verdict.outcome === Outcome.PASSED ? worker.stray : undefined;
    return { ...(stray ?? verdict), abandoned: false };
  }

  async #afterAll(worker: Worker, request: ExecuteRequest, report: Report): Promise<Verdict> {
    if (worker.runId === undefined) {
      return passed;
    }
    if (worker.end) {
      const due = this.#hasAfterAll ? "its AfterAll" : "the run's end";
      return { outcome: Outcome.STATE_LOST, message: `a worker ended with ${worker.end} before ${due}` };
    }
    const verdict = await this.#run(worker, request, report, limitOf(request));
    // Projects end AfterAll with process.exit(0), to be rid of open connections.
    const exited = worker.end === "code 0" && verdict.outcome !== Outcome.TIMED_OUT;
    return exited ? passed : verdict;
  }

  #report(request: ExecuteRequest): Report {
    return new Report(this.#names.get(request.definitionId) ?? "", request.traceparent, this.#recent);
  }
}

function scenarioId(request: ExecuteRequest): string {
  return request.scenario?.id ?? "";
}

function runId(request: ExecuteRequest): string {
  return request.scenario?.runId ?? "";
}

function limitOf({ timeout }: ExecuteRequest): number {
  return (timeout && durationMs(timeout)) || Infinity;
}

function checkSize(manifest: Manifest): void {
  const size = toBinary(ManifestSchema, manifest).length;
  const patterns = manifest.patterns.length;
  if (size > maxManifestBytes || patterns > maxPatterns) {
    throw new StartError(
      `the manifest has ${patterns} patterns in ${size} bytes; the limits are ${maxPatterns} and 8 MiB`,
    );
  }
}
