// Runs the host's jobs, and decides which of them an output or a stray error belongs to.

import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import { type FromWorker, hookIds, type Verdict } from "../exchange.js";
import { HookKind } from "../generated/stepmesh/step/v1/manifest_pb.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { ExecuteRequest, Scenario as Told } from "../generated/stepmesh/step/v1/service_pb.js";
import { say } from "../messages.js";
import { SharedAttributes } from "./attributes.js";
import type { Definition } from "./cucumber.js";
import type { EditedFiles } from "./edited.js";
import { type Ending, Execution, thrown } from "./execution.js";
import { awaitLeftovers, hasLeftovers } from "./leftovers.js";
import { type Published, timeoutOf } from "./manifest.js";
import type { Project } from "./project.js";
import { hasFailed, passed, worst } from "./results.js";
import { Scenario } from "./scenario.js";
import { inTrace } from "./tracing.js";
import { makeWorld, worldParameters } from "./world.js";

export class Runner {
  // The execution that started the code which is running now.
  readonly #origin = new AsyncLocalStorage<Execution>();
  #latest?: { job: number; execution: Execution };
  #scenario?: Scenario;
  #beforeAll?: Ending;
  // An error that came between two jobs of the open scenario.
  #stray?: Ending;
  // How many functions have been given up, and have not returned.
  #abandoned = 0;

  constructor(
    private readonly project: Project,
    private readonly published: Published,
    private readonly edited: EditedFiles,
    private readonly attributes: string[],
    private readonly send: (message: FromWorker) => void,
  ) {}

  async run(job: number, request: ExecuteRequest, traceparent: string): Promise<void> {
    const execution = new Execution(request, traceparent, (trace) => this.send({ type: "trace", job, trace }));
    if (this.#latest) {
      this.#latest.execution.closed = true;
    }
    this.#latest = { job, execution };
    // If the event loop was blocked, a request to stop may already have come.
    await setImmediate();
    const act = (): Promise<Ending> => inTrace(traceparent, () => this.#dispatch(execution));
    const ending = await this.#origin.run(execution, act).catch(thrown);
    execution.closed = true;
    const verdict = this.#judge(execution, ending);
    if (verdict.abandoned) {
      this.send({ type: "judged", job, verdict });
      this.#abandoned++;
      await execution.returned();
      this.#abandoned--;
      this.send({ type: "returned", job });
      return;
    }
    this.send({ type: "returned", job });
    this.send({ type: "judged", job, verdict });
  }

  stop(job: number): void {
    if (this.#latest?.job === job) {
      this.#latest.execution.stop();
    }
  }

  /** Says whether a step has taken the output. That of an earlier scenario's code may hold a secret, which this one would not hide. */
  keepOutput(text: string): boolean {
    const execution = this.#latest?.execution;
    if (!execution || execution.closed || !execution.request.execution || this.#isEarlierScenario()) {
      return false;
    }
    if (text) {
      execution.leave({ type: "output", text });
    }
    return true;
  }

  /** Fails the running step for an error that nothing caught, or else the scenario's next, or else the run. */
  blame(error: unknown, what: string): void {
    const stray = thrown(error);
    const execution = this.#latest?.execution;
    if (this.#isEarlierScenario()) {
      say(`warning: ${what} in code that an earlier scenario started: ${stray.message}\n${stray.stack ?? ""}`);
      stray.message = `${what} in code that an earlier scenario of this worker started${this.#whence()}; the service's log has it`;
    } else {
      stray.message = `${what}: ${stray.message}`;
    }
    if (execution && !execution.closed) {
      execution.blame(stray);
    } else if (this.#scenario) {
      this.#stray ??= { ...stray, message: `after the team's previous step or hook came ${stray.message}` };
    } else {
      say(`warning: outside any scenario came ${stray.message}\n${stray.stack ?? ""}`);
      // Its text may hold a secret of a scenario that has ended.
      const message = `outside any scenario came ${what}${this.#whence()}; the service's log has it`;
      this.send({ type: "stray", verdict: { outcome: Outcome.FAILED, message } });
    }
  }

  /** Names the scenario that started the running code, if that is known. */
  #whence(): string {
    const scenario = this.#origin.getStore()?.request.scenario;
    return scenario?.uri ? ` (${scenario.uri}:${scenario.line})` : "";
  }

  #isEarlierScenario(): boolean {
    const origin = this.#origin.getStore();
    return origin !== undefined && origin.request.scenario?.id !== this.#latest?.execution.request.scenario?.id;
  }

  /** Code that overran its time stays with its own execution. A listener that an earlier step has left acts for the latest. */
  #running(): Execution {
    const origin = this.#origin.getStore();
    return origin?.isRunning() ? origin : (this.#latest?.execution as Execution);
  }

  #judge(execution: Execution, ending: Ending): Verdict {
    const { outcome, message = "", errorType, stack } = worst([ending, execution.stray ?? passed]);
    const abandoned = execution.isRunning();
    const warning = abandoned ? ". It has not returned, and may still have an effect" : "";
    return {
      outcome: abandoned && !hasFailed({ outcome }) ? Outcome.FAILED : outcome,
      message: message + warning,
      errorType,
      stack,
      abandoned,
      spent: hasFailed(this.#beforeAll ?? passed),
      busy: execution.request.definitionId === hookIds.end && hasLeftovers(),
    };
  }

  async #dispatch(execution: Execution): Promise<Ending> {
    const { definitionId } = execution.request;
    if (definitionId === hookIds.begin) {
      return this.#begin(execution);
    }
    if (definitionId === hookIds.finish) {
      return this.#finish(execution);
    }
    const scenario = this.#scenario;
    const stray = this.#stray;
    this.#stray = undefined;
    if (definitionId === hookIds.end) {
      this.#scenario = undefined;
      return stray ?? passed;
    }
    const cleansUp = this.published.loaded.manifest.hooks.some(
      ({ id, kind }) => id === definitionId && kind === HookKind.AFTER_SCENARIO,
    );
    if (!scenario) {
      return cleansUp
        ? passed
        : { outcome: Outcome.STATE_LOST, message: "the scenario has no World, so this was not run" };
    }
    if (!stray) {
      return scenario.run(execution, () => this.#act(scenario, execution, cleansUp));
    }
    scenario.note(stray);
    if (cleansUp) {
      return worst([stray, await scenario.run(execution, () => this.#act(scenario, execution, cleansUp))]);
    }
    return { ...stray, message: `this was not run: ${stray.message}` };
  }

  async #act(scenario: Scenario, execution: Execution, cleansUp: boolean): Promise<Ending> {
    const { definitionId, step } = execution.request;
    const hook = this.published.hooks.get(definitionId);
    if (hook) {
      return cleansUp ? scenario.after(execution, hook) : scenario.before(execution, hook);
    }
    const definition = this.published.steps.get(definitionId);
    if (!definition || !step) {
      throw new Error("the request has no step");
    }
    return scenario.step(execution, definition, step);
  }

  async #begin(execution: Execution): Promise<Ending> {
    const { project } = this;
    const objection = await this.edited.objection(execution.request.scenario as Told);
    if (objection) {
      return { outcome: Outcome.SKIPPED, message: objection };
    }
    // What BeforeAll starts, such as a browser, belongs to no one scenario.
    this.#beforeAll ??= await this.#origin.exit(() =>
      this.#runHooks(execution, project.library.beforeTestRunHookDefinitions),
    );
    if (hasFailed(this.#beforeAll)) {
      return { ...this.#beforeAll, message: `BeforeAll failed: ${this.#beforeAll.message}` };
    }
    const parameters = worldParameters(project.configuration.worldParameters, execution.stepmesh.params);
    const world = makeWorld(project, parameters, () => this.#running());
    const attributes = new SharedAttributes(this.attributes, world);
    this.#scenario = new Scenario(project, execution.request.scenario as Told, world, attributes);
    return this.#scenario.run(execution, async () => passed);
  }

  async #finish(execution: Execution): Promise<Ending> {
    const { library, configuration, cucumber } = this.project;
    const hooks = library.afterTestRunHookDefinitions;
    // cucumber-js 11.0 and 11.1 run them in the order in which they are written.
    const inOrder = /^11\.[01]\./.test(cucumber.version);
    const ending = await this.#runHooks(execution, inOrder ? hooks : hooks.toReversed());
    // There is nothing to learn from waiting once something has failed.
    if (!configuration.forceExit && !hasFailed(ending) && this.#abandoned === 0) {
      await awaitLeftovers();
    }
    return ending;
  }

  /** Runs BeforeAll or AfterAll hooks, which may change the parameters of later Worlds. Only clean-up goes on after a failure. */
  async #runHooks(execution: Execution, hooks: Definition[]): Promise<Ending> {
    const { cucumber, library, configuration } = this.project;
    const context = { parameters: configuration.worldParameters };
    const failures: Ending[] = [];
    for (const hook of hooks) {
      const call = (): Promise<Ending> => execution.call(hook, context, [], timeoutOf(hook, library));
      const ending = await cucumber.runInTestRunScope({ context }, call);
      if (hasFailed(ending)) {
        failures.push(ending);
        // The host takes code 0 for a pass, and a later AfterAll may call process.exit(0).
        process.once("exit", () => {
          process.exitCode ||= 1;
        });
      }
      if (failures.length > 0 && execution.request.definitionId === hookIds.begin) {
        break;
      }
    }
    return worst(failures);
  }
}
