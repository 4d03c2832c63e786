// The project's own copy of cucumber-js. Running a single step is not in its public API, so this names all else that is used.

import { createRequire } from "node:module";
import path from "node:path";
import type * as api from "@cucumber/cucumber/api";
import type { GherkinDocument, Pickle, PickleStep } from "@cucumber/messages";
import type { StepOptions } from "../index.cjs";
import { StartError } from "../messages.js";

export type World = Record<string, unknown>;

export interface Definition {
  code: (...args: unknown[]) => unknown;
  options: StepOptions & { name?: string; tags?: string; on?: string };
  uri: string;
  line: number;
}

export interface HookDefinition extends Definition {
  appliesToTestCase(pickle: Pickle): boolean;
}

export interface Match {
  group: { value?: string };
  parameterType: ParameterType;
}

export interface StepDefinition extends Definition {
  pattern: string | RegExp;
  expression: { match(text: string): Match[] | null; parameterTypes?: ParameterType[] };
  getInvocationParameters(given: { step: PickleStep; world: World }): Promise<{
    parameters: unknown[];
    validCodeLengths: number[];
    getInvalidCodeLengthMessage(): string;
  }>;
}

export interface ParameterType {
  name?: string;
  builtin?: boolean;
  regexpStrings: string[];
}

export interface Library {
  stepDefinitions: StepDefinition[];
  beforeTestRunHookDefinitions: Definition[];
  afterTestRunHookDefinitions: Definition[];
  beforeTestCaseHookDefinitions: HookDefinition[];
  afterTestCaseHookDefinitions: HookDefinition[];
  beforeTestStepHookDefinitions: HookDefinition[];
  afterTestStepHookDefinitions: HookDefinition[];
  parameterTypeRegistry: { lookupSource(type: ParameterType): { uri: string; line: number } | undefined };
  undefinedParameterTypes: { name: string; expression: string }[];
  defaultTimeout: number;
  parallelCanAssign: unknown;
  World: new (options: object) => World;
}

export interface Attached {
  data: string;
  media: { encoding: string; contentType: string };
  fileName?: string;
}

export type Attacher = Record<"create" | "log" | "link", (...args: unknown[]) => unknown>;

export interface Cucumber {
  version: string;
  major: number;
  api: typeof api;
  parseArguments(argv: string[]): {
    options: { config?: string; profile?: string[] };
    configuration: Partial<api.IConfiguration>;
  };
  locateConfiguration(folder: string): string | undefined;
  resolvePaths(paths: string[]): Promise<{ unexpandedSourcePaths: string[]; sourcePaths: string[] }>;
  parseFeature(text: string, uri: string, language: string): { gherkinDocument?: GherkinDocument; pickle?: Pickle }[];
  parseTags(expression: string): { evaluate(tags: string[]): boolean };
  AttachmentManager: new (onAttachment: (attached: Attached) => void) => Attacher;
  /** These two make the exports `world` and `context` work. */
  runInTestCaseScope<T>(store: { world: World }, run: () => T): Promise<Awaited<T>>;
  runInTestRunScope<T>(store: { context: object }, run: () => T): Promise<Awaited<T>>;
}

const oldest = 11;
const newest = 13;
const supported = `this host serves @cucumber/cucumber ${oldest} to ${newest}`;

export const requireInProject = createRequire(path.resolve("package.json"));

/** Returns the path of a module as the project finds it, if it does. */
export function findInProject(name: string): string | undefined {
  try {
    return requireInProject.resolve(name);
  } catch {
    return undefined;
  }
}

export function loadCucumber(): Cucumber {
  const version = installedVersion();
  const major = Number.parseInt(version, 10);
  if (major < oldest || major > newest) {
    throw new StartError(`the project has cucumber-js ${version}, and ${supported}`);
  }
  if (major >= 13 && Number.parseInt(process.versions.node, 10) < 22) {
    throw new StartError(`cucumber-js ${version} needs Node 22 or later, and this is Node ${process.versions.node}`);
  }
  const load = createRequire(requireInProject.resolve("@cucumber/cucumber"));
  const quiet = { debug(): void {} };
  const { runInTestCaseScope, runInTestRunScope } = load("./runtime/scope/index.js");
  return {
    version,
    major,
    api: load("./api/index.js"),
    parseArguments: load("./configuration/index.js").ArgvParser.parse,
    locateConfiguration: load("./configuration/locate_file.js").locateFile,
    resolvePaths: (paths) => load("./paths/index.js").resolvePaths(quiet, process.cwd(), { paths }),
    parseFeature: (text, uri, defaultDialect) =>
      load("@cucumber/gherkin").generateMessages(text, uri, "text/x.cucumber.gherkin+plain", {
        defaultDialect,
        includeGherkinDocument: true,
        includePickles: true,
        newId: load("@cucumber/messages").IdGenerator.uuid(),
      }),
    parseTags: load("@cucumber/tag-expressions").default,
    AttachmentManager: load("./runtime/attachment_manager/index.js").default,
    runInTestCaseScope,
    runInTestRunScope,
  };
}

function installedVersion(): string {
  const current = findInProject("@cucumber/cucumber/package.json");
  if (current) {
    return requireInProject(current).version;
  }
  const legacy = findInProject("cucumber/package.json");
  if (legacy) {
    throw new StartError(`the project has the package cucumber ${requireInProject(legacy).version}, and ${supported}`);
  }
  throw new StartError(`@cucumber/cucumber is not installed in ${process.cwd()}; start this in the project's folder`);
}
