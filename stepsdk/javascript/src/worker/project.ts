// Loads a project as cucumber-js would, and refuses one that cannot be served.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { IConfiguration } from "@cucumber/cucumber/api";
import type { Arguments } from "../arguments.js";
import { messageOf, StartError } from "../messages.js";
import { type Cucumber, findInProject, type Library, loadCucumber, requireInProject } from "./cucumber.js";
import { type Features, findFeatures } from "./features.js";

export interface Project {
  cucumber: Cucumber;
  configuration: IConfiguration;
  /** Where the choice of scenarios is configured, for messages. */
  source: string;
  library: Library;
  features: Features;
  workers: number;
  /** No two of its scenarios may be open at once. */
  exclusive: boolean;
  warnings: string[];
}

const defaultWorkers = 8;
const playwrightBdd =
  "this is a playwright-bdd project. Its steps need the fixtures of Playwright's own runner, so they cannot be served. " +
  "Steps that are written for @cucumber/cucumber and use Playwright as a library can";

export async function loadProject(args: Arguments, workerId: number): Promise<Project> {
  if (configuresPlaywrightBdd() && !hasCucumberConfiguration(args)) {
    throw new StartError(playwrightBdd);
  }
  const cucumber = loadCucumber();
  const { options, configuration: provided } = cucumber.parseArguments(["node", "cucumber-js", ...args.cucumber]);
  const { useConfiguration: configuration, runConfiguration } = await cucumber.api
    .loadConfiguration({ file: options.config, profiles: options.profile, provided })
    .catch((error) => Promise.reject(new StartError(`cucumber-js's configuration: ${messageOf(error)}`)));
  checkConfiguration(configuration);
  const cap = args.workers ?? (configuration.parallel || defaultWorkers);
  if (configuration.parallel > 0 || (args.workers ?? 1) > 1) {
    process.env.CUCUMBER_PARALLEL = "true";
    process.env.CUCUMBER_TOTAL_WORKERS = String(cap);
    process.env.CUCUMBER_WORKER_ID = String(workerId);
  }
  const features = await findFeatures(cucumber, configuration.paths);
  // cucumber-js looks for steps beside the feature files, and a team may have none of its own.
  if (features.chosen.length === 0 && configuration.import.length === 0 && configuration.require.length === 0) {
    runConfiguration.support = { ...runConfiguration.support, importPaths: ["features"] };
  }
  const library = (await cucumber.api
    .loadSupport(runConfiguration)
    .finally(refuseLoadedPlaywrightBdd)) as unknown as Library;
  checkHasSteps(library, args);
  const warnings = warningsFor(configuration);
  const reason = reasonForOneWorker(library);
  if (reason && (args.workers ?? 1) > 1) {
    throw new StartError(`--workers must be 1, as ${reason}`);
  }
  if (reason && !args.workers) {
    warnings.push(`scenarios run one at a time, as ${reason}`);
  }
  const file = options.config ?? cucumber.locateConfiguration(process.cwd());
  const choosesByArguments = provided.tags || provided.name?.length || provided.paths?.length;
  return {
    cucumber,
    configuration,
    source: file && !choosesByArguments ? file : "the command stepmesh-cucumber-js",
    library,
    features,
    workers: reason ? 1 : cap,
    exclusive: reason !== undefined,
    warnings,
  };
}

function configuresPlaywrightBdd(): boolean {
  const configurations = readdirSync(".").filter((name) => /^playwright\.config\.[cm]?[jt]s$/.test(name));
  return configurations.some((file) => readFileSync(file, "utf8").includes("playwright-bdd"));
}

function hasCucumberConfiguration(args: Arguments): boolean {
  const named = args.cucumber.length > 0 || readdirSync(".").some((name) => name.startsWith("cucumber."));
  return named && findInProject("@cucumber/cucumber") !== undefined;
}

function refuseLoadedPlaywrightBdd(): void {
  const folder = path.join("node_modules", "playwright-bdd", path.sep);
  if (Object.keys(requireInProject.cache).some((file) => file.includes(folder))) {
    throw new StartError(playwrightBdd);
  }
}

function checkConfiguration({ dryRun, format }: IConfiguration): void {
  if (dryRun) {
    throw new StartError("cucumber-js's configuration asks for a dry run, and a served step would really run");
  }
  if (format.flat().some((name) => name?.includes("@serenity-js/cucumber"))) {
    throw new StartError(
      "this is a Serenity/JS project. Its formatter resets the actors after each scenario, and formatters are not loaded here",
    );
  }
}

function checkHasSteps(library: Library, args: Arguments): void {
  if (library.stepDefinitions.length > 0 || args.steps.length > 0) {
    return;
  }
  if (configuresPlaywrightBdd()) {
    throw new StartError(playwrightBdd);
  }
  const script = existsSync("package.json") ? " in package.json" : "";
  throw new StartError(
    `cucumber-js finds no steps in ${process.cwd()}. ` +
      `Add the arguments that you give it${script}, such as --profile, --import or --require`,
  );
}

function warningsFor(configuration: IConfiguration): string[] {
  const warnings: string[] = [];
  if (configuration.retry > 0) {
    warnings.push("cucumber-js's retry has no effect: pass --retry to `stepmesh run` instead");
  }
  if (configuration.plugin?.length > 0) {
    warnings.push("cucumber-js's plugins are not loaded: the coordinator chooses the scenarios, and reports on them");
  }
  return warnings;
}

/** If scenarios run one at a time, any rule on which may run together holds, and a hook that must run once does. */
function reasonForOneWorker(library: Library): string | undefined {
  if (String(library.parallelCanAssign) !== "() => true") {
    return "the project calls setParallelCanAssign; keep scenarios apart with @lock tags instead";
  }
  const runHooks = [...library.beforeTestRunHookDefinitions, ...library.afterTestRunHookDefinitions];
  const once = runHooks.find(({ options }) => options.on === "COORDINATOR");
  return once && `the hook at ${once.uri}:${once.line} must run only once; start what it starts as a service instead`;
}
