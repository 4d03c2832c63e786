// One open scenario: its World, its hooks and its steps.

import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import type { PickleStep } from "@cucumber/messages";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { Step, Scenario as Told } from "../generated/stepmesh/step/v1/service_pb.js";
import type { SharedAttributes } from "./attributes.js";
import type { Definition, HookDefinition, Match, StepDefinition, World } from "./cucumber.js";
import { type Ending, type Execution, thrown } from "./execution.js";
import { timeoutOf } from "./manifest.js";
import { type Described, describe, pickleStepFor } from "./pickles.js";
import type { Project } from "./project.js";
import { asChanged, hasFailed, toResult, worst } from "./results.js";

const now = performance.now.bind(performance);

export class Scenario {
  readonly #described: Described & { testCaseStartedId: string };
  #worst = { ending: { outcome: Outcome.PASSED } as Ending, took: 0 };

  constructor(
    private readonly project: Project,
    told: Told,
    private readonly world: World,
    private readonly attributes: SharedAttributes,
  ) {
    this.#described = { ...describe(told, project.cucumber), testCaseStartedId: told.id };
  }

  /** Runs a step or a hook with the World at hand, and keeps its ending for the After hooks. */
  async run(execution: Execution, act: () => Promise<Ending>): Promise<Ending> {
    const began = now();
    const endings: Ending[] = [];
    try {
      this.attributes.takeFrom(execution.session);
      endings.push(await this.project.cucumber.runInTestCaseScope({ world: this.world }, act));
      if (!execution.closed) {
        this.attributes.giveTo(execution.session);
      }
    } catch (error) {
      endings.push(thrown(error));
    }
    const ending = worst(endings);
    this.note(ending, now() - began);
    return ending;
  }

  note(ending: Ending, took = 0): void {
    if (this.#worst.ending.outcome === Outcome.PASSED || worst([this.#worst.ending, ending]) === ending) {
      this.#worst = { ending, took };
    }
  }

  async before(execution: Execution, hook: HookDefinition): Promise<Ending> {
    const steps = (): string => JSON.stringify(this.#described.pickle.steps);
    const given = steps();
    const ending = await this.#call(execution, hook, [{ ...this.#described }]);
    if (steps() === given) {
      return ending;
    }
    const message = "the hook changed pickle.steps, which the coordinator has planned; change pickleStep in BeforeStep";
    return worst([ending, { outcome: Outcome.FAILED, message }]);
  }

  async after(execution: Execution, hook: HookDefinition): Promise<Ending> {
    const { ending: own, took } = this.#worst;
    const failedElsewhere = execution.request.scenario?.failed && !hasFailed(own) && own.outcome !== Outcome.PENDING;
    const soFar = failedElsewhere ? thrown(new Error("a step or hook of another team did not pass")) : own;
    const result = toResult(soFar, took);
    const given = result.status;
    const willBeRetried = hasFailed(soFar) && execution.request.scenario?.mayRetry === true;
    const parameter = { ...this.#described, result, error: soFar.error, willBeRetried };
    const ending = await this.#call(execution, hook, [parameter]);
    if (result.status === given) {
      return ending;
    }
    const message = `the hook changed result.status from ${given} to ${result.status}, and earlier results are final`;
    return worst([ending, { outcome: Outcome.FAILED, message }]);
  }

  async step(execution: Execution, definition: StepDefinition, step: Step): Promise<Ending> {
    const objection = this.#objection(definition, step);
    if (objection) {
      return { outcome: Outcome.FAILED, message: `${objection}, so the step was not run` };
    }
    const { beforeTestStepHookDefinitions: before, afterTestStepHookDefinitions: after } = this.project.library;
    const pickleStep = pickleStepFor(step, this.#described);
    const parameter = { ...this.#described, pickleStep, testStepId: randomUUID() };
    const prepared = await this.#stepHooks(execution, before, parameter);
    const began = now();
    const ending = hasFailed(prepared)
      ? prepared
      : await this.#callStep(execution, definition, pickleStep).catch(thrown);
    const result = toResult(ending, now() - began);
    const followed = await this.#stepHooks(execution, after.toReversed(), {
      ...parameter,
      result,
      error: ending.error,
    });
    return worst([prepared, asChanged(ending, result), followed]);
  }

  #objection({ expression, pattern }: StepDefinition, step: Step): string | undefined {
    const { version, major } = this.project.cucumber;
    if (step.table && step.docString && major < 13) {
      return `cucumber-js ${version} cannot give a step both a table and a doc string`;
    }
    const values = step.arguments.map(({ group }) => group?.value);
    const matched = expression.match(step.text)?.map(({ group }) => group.value);
    if (JSON.stringify(matched) === JSON.stringify(values)) {
      return undefined;
    }
    // Unescaped, so that the coordinator knows a secret among them.
    return `cucumber-js does not split the text into the values ${values.map((value) => `\`${value}\``).join(", ")} under ${pattern}`;
  }

  async #stepHooks(execution: Execution, hooks: HookDefinition[], parameter: object): Promise<Ending> {
    const endings: Ending[] = [];
    for (const hook of hooks.filter((each) => each.appliesToTestCase(this.#described.pickle))) {
      endings.push(await this.#call(execution, hook, [parameter]));
    }
    return worst(endings);
  }

  async #callStep(execution: Execution, definition: StepDefinition, step: PickleStep): Promise<Ending> {
    const matches = definition.expression.match(step.text);
    if (!matches) {
      throw new Error(`a BeforeStep hook changed the step's text, which ${definition.pattern} no longer matches`);
    }
    const invocation = await definition.getInvocationParameters({ step, world: this.world });
    if (!invocation.validCodeLengths.includes(definition.code.length)) {
      throw new Error(invocation.getInvalidCodeLengthMessage());
    }
    const args = invocation.parameters.map((value, index) => withEveryDigit(value, matches[index]));
    return this.#call(execution, definition, args);
  }

  #call(execution: Execution, definition: Definition, args: unknown[]): Promise<Ending> {
    return execution.call(definition, this.world, args, timeoutOf(definition, this.project.library));
  }
}

/** cucumber-js would round a long id in {int} or (\d+) to another id. */
function withEveryDigit(value: unknown, match: Match | undefined): unknown {
  const text = match?.group.value ?? "";
  const isInteger = match?.parameterType.builtin && /^(int|long|short|byte)$/.test(match.parameterType.name ?? "");
  return isInteger && text && !Number.isSafeInteger(value) ? BigInt(text) : value;
}
