// What a project publishes.

import { createHash } from "node:crypto";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type Duration, durationFromMs } from "@bufbuild/protobuf/wkt";
import type { Arguments } from "../arguments.js";
import { hookIds, type Loaded } from "../exchange.js";
import { withSlashes } from "../files.js";
import * as pb from "../generated/stepmesh/step/v1/manifest_pb.js";
import { messageOf } from "../messages.js";
import { longestTimer } from "../time.js";
import type { Definition, HookDefinition, Library, ParameterType, StepDefinition } from "./cucumber.js";
import { ownSuite } from "./features.js";
import type { Project } from "./project.js";
import { countArguments, translate } from "./regex.js";
import { checkArguments, nameOf, optionsOf } from "./step-options.js";

export interface Published {
  loaded: Loaded;
  steps: Map<string, StepDefinition>;
  hooks: Map<string, HookDefinition>;
}

const maxPatternBytes = 4096;
const cucumbersDefaultTimeout = 5000;
// cucumber-js's timeouts let code that blocks the event loop take longer. So the coordinator's come this much later.
const margin = 60_000;

export function publish(project: Project, args: Arguments): Published {
  return new Publisher(project, args).publish();
}

/** Returns the time that cucumber-js gives a function, in milliseconds. */
export function timeoutOf({ options }: Definition, library: Library): number {
  const timeout = options.timeout ?? library.defaultTimeout;
  return timeout >= 0 ? timeout : Infinity;
}

class Publisher {
  readonly #library: Library;
  readonly #manifest: pb.Manifest;
  readonly #warnings: string[];
  readonly #steps = new Map<string, StepDefinition>();
  readonly #hooks = new Map<string, HookDefinition>();

  constructor(
    private readonly project: Project,
    private readonly args: Arguments,
  ) {
    this.#library = project.library;
    this.#warnings = [...project.warnings];
    this.#manifest = create(pb.ManifestSchema, {
      team: args.team,
      contact: args.contact,
      version: args.version,
      runner: "cucumber-js",
      keepsState: true,
      plainNumbers: true,
      ownSuite: ownSuite(project),
    });
  }

  publish(): Published {
    const library = this.#library;
    for (const { name, expression } of library.undefinedParameterTypes) {
      this.#warnings.push(`step "${expression}" is not published: the parameter type {${name}} is not defined`);
    }
    for (const step of library.stepDefinitions) {
      this.#addStep(step);
    }
    checkArguments([...this.#steps.values()], this.args);
    const limits = {
      begin: this.#limit(library.beforeTestRunHookDefinitions),
      finish: this.#limit(library.afterTestRunHookDefinitions),
    };
    this.#addHooks(limits);
    const { workers } = this.project;
    const hasAfterAll = library.afterTestRunHookDefinitions.length > 0;
    const loaded = { manifest: this.#manifest, warnings: this.#warnings, workers, hasAfterAll, limits };
    return { loaded, steps: this.#steps, hooks: this.#hooks };
  }

  #addStep(step: StepDefinition): void {
    const { pattern } = step;
    const source = this.#sourceOf(step);
    if (source === undefined) {
      return;
    }
    const isExpression = typeof pattern === "string";
    const types = step.expression.parameterTypes ?? [];
    const kind = isExpression ? pb.PatternKind.CUCUMBER_EXPRESSION : pb.PatternKind.REGULAR_EXPRESSION;
    const id = this.#newId([kind, source, types.map((type) => (type.builtin ? [] : type.regexpStrings))]);
    const { beforeTestStepHookDefinitions: before, afterTestStepHookDefinitions: after } = this.#library;
    this.#steps.set(id, step);
    this.#manifest.patterns.push(
      create(pb.PatternSchema, {
        id,
        kind,
        source,
        location: locate(step),
        order: this.#manifest.patterns.length,
        timeout: this.#timeout([...before, step, ...after]),
        ...optionsOf(step, isExpression ? types.length : countArguments(pattern), this.args),
      }),
    );
  }

  #sourceOf(step: StepDefinition): string | undefined {
    try {
      const source = typeof step.pattern === "string" ? step.pattern : translate(step.pattern);
      if (Buffer.byteLength(source) > maxPatternBytes) {
        throw new Error(`it has over ${maxPatternBytes} bytes`);
      }
      for (const type of step.expression.parameterTypes ?? []) {
        this.#addType(type);
      }
      return source;
    } catch (error) {
      this.#warnings.push(`${nameOf(step)} is not published: ${messageOf(error)}`);
      return undefined;
    }
  }

  #addType(type: ParameterType): void {
    const types = this.#manifest.parameterTypes;
    if (type.builtin || types.some(({ name }) => name === type.name)) {
      return;
    }
    const place = this.#library.parameterTypeRegistry.lookupSource(type);
    const regularExpressions = type.regexpStrings.map((source) => translate(new RegExp(source)));
    const location = place && locate(place);
    types.push(create(pb.ParameterTypeSchema, { name: type.name, regularExpressions, location, order: types.length }));
  }

  /** After-hooks are called in the reverse of this order, so the World is dropped last. */
  #addHooks(limits: Loaded["limits"]): void {
    const library = this.#library;
    const { BEFORE_SCENARIO: before, AFTER_SCENARIO: after, AFTER_RUN: afterRun } = pb.HookKind;
    const [beforeAll] = library.beforeTestRunHookDefinitions;
    const [afterAll] = library.afterTestRunHookDefinitions;
    // The host applies its own limit once the scenario has a worker.
    const timeout = durationFromMs(longestTimer);
    this.#addHook({
      id: hookIds.begin,
      kind: before,
      name: "a new World",
      readsFeature: true,
      lock: this.project.exclusive ? this.args.team : "",
      timeout,
      location: beforeAll && locate(beforeAll),
    });
    for (const hook of library.beforeTestCaseHookDefinitions) {
      this.#addTeamsHook(hook, before, "Before");
    }
    this.#addHook({ id: hookIds.end, kind: after, name: "the World's end" });
    for (const hook of library.afterTestCaseHookDefinitions) {
      this.#addTeamsHook(hook, after, "After");
    }
    this.#addHook({
      id: hookIds.finish,
      kind: afterRun,
      name: afterAll ? "AfterAll" : "the run's end",
      timeout: durationFromMs(limits.finish),
      location: afterAll && locate(afterAll),
      perInstance: true,
    });
  }

  #addTeamsHook(hook: HookDefinition, kind: pb.HookKind, keyword: string): void {
    const { name = keyword, tags = "" } = hook.options;
    const location = locate(hook);
    const id = this.#newId([keyword, name, tags, location.file]);
    this.#hooks.set(id, hook);
    this.#addHook({ id, kind, name, tags, location, timeout: this.#timeout([hook]) });
  }

  #addHook(fields: MessageInitShape<typeof pb.HookSchema>): void {
    const hook = create(pb.HookSchema, fields);
    hook.order = this.#manifest.hooks.length;
    this.#manifest.hooks.push(hook);
  }

  /** Leaves the limit to the run where the team has set none. */
  #timeout(functions: Definition[]): Duration | undefined {
    const timeouts = functions.map((definition) => timeoutOf(definition, this.#library));
    if (timeouts.includes(Infinity) || timeouts.every((timeout) => timeout === cucumbersDefaultTimeout)) {
      return undefined;
    }
    return durationFromMs(this.#limit(functions));
  }

  #limit(functions: Definition[]): number {
    const total = functions.reduce((sum, definition) => sum + timeoutOf(definition, this.#library), margin);
    return Math.min(Math.ceil(total), longestTimer);
  }

  #newId(meaning: unknown): string {
    const id = createHash("sha256").update(JSON.stringify(meaning)).digest("hex").slice(0, 16);
    return this.#steps.has(id) || this.#hooks.has(id) ? this.#newId(id) : id;
  }
}

function locate({ uri, line }: { uri: string; line: number }): pb.Location {
  return create(pb.LocationSchema, { file: withSlashes(uri), line });
}
