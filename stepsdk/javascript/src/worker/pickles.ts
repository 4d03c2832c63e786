// Describes a scenario to its hooks, in Cucumber's messages.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import type { GherkinDocument, Pickle, PickleStep, PickleStepArgument, PickleStepType } from "@cucumber/messages";
import { withSlashes } from "../files.js";
import type { Scenario, Step } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Project } from "./project.js";

export interface Described {
  gherkinDocument: GherkinDocument;
  pickle: Pickle;
}

// By the numbers of KeywordType.
const stepTypes = ["Unknown", "Context", "Action", "Outcome"] as PickleStepType[];

/** Hooks get the whole document if the scenario's file is in the project, and otherwise what the coordinator tells. */
export function describe(scenario: Scenario, project: Project): Described {
  const { chosen, leftOut } = project.features;
  for (const file of [...chosen, ...leftOut].filter((own) => mayBe(own, scenario.uri))) {
    const described = findIn(file, scenario, project);
    if (described) {
      return described;
    }
  }
  return sketch(scenario);
}

/** Returns the step as hooks and cucumber-js take it. It has the ids of the pickle's step, if that is among those ahead. */
export function pickleStepFor(step: Step, ahead: PickleStep[]): PickleStep {
  const index = ahead.findIndex(({ text }) => text === step.text);
  const written = ahead.splice(0, index + 1).at(-1);
  return {
    id: written?.id ?? randomUUID(),
    astNodeIds: written?.astNodeIds ?? [],
    type: stepTypes[step.keywordType],
    text: step.text,
    argument: argumentOf(step),
  };
}

function argumentOf({ table, docString }: Step): PickleStepArgument | undefined {
  if (!table && !docString) {
    return undefined;
  }
  return {
    dataTable: table && { rows: table.rows.map(({ cells }) => ({ cells: cells.map((value) => ({ value })) })) },
    docString: docString && { content: docString.content, mediaType: docString.mediaType || undefined },
  };
}

/** The coordinator names a file from its own folder, which may be above the project's or below it. */
function mayBe(file: string, uri: string): boolean {
  const own = `/${withSlashes(path.relative(".", file))}`;
  return `/${uri}`.endsWith(own) || own.endsWith(`/${uri}`);
}

function findIn(file: string, scenario: Scenario, { cucumber, configuration }: Project): Described | undefined {
  const text = new TextDecoder().decode(readFileSync(file));
  const messages = cucumber.parseFeature(text, path.relative(".", file), configuration.language);
  const gherkinDocument = messages[0]?.gherkinDocument;
  if (!gherkinDocument) {
    return undefined;
  }
  const id = idAt(gherkinDocument, scenario.line);
  const pickle = messages.find((message) => id && message.pickle?.astNodeIds.at(-1) === id)?.pickle;
  if (pickle?.name !== scenario.name) {
    return undefined;
  }
  // The coordinator's tags chose the Before and After hooks, so they choose the step hooks too.
  pickle.tags = scenario.tags.map((name) => pickle.tags.find((tag) => tag.name === name) ?? { name, astNodeId: "" });
  return { gherkinDocument, pickle };
}

/** Returns the id of the scenario or the example row on a line. */
function idAt({ feature }: GherkinDocument, line: number): string | undefined {
  const children = feature?.children.flatMap((child) => child.rule?.children ?? child) ?? [];
  const scenarios = children.flatMap(({ scenario }) => scenario ?? []);
  const rows = scenarios.flatMap(({ examples }) => examples).flatMap(({ tableBody }) => tableBody);
  return [...scenarios, ...rows].find(({ location }) => location.line === line)?.id;
}

function sketch({ name, uri, line, tags, teamSteps }: Scenario): Described {
  const location = { line };
  const common = { location, description: "", tags: [] };
  const steps = teamSteps.map((text) => ({ id: randomUUID(), location, keyword: "* ", text }));
  const written = tags.map((name) => ({ id: randomUUID(), location, name }));
  const scenario = { ...common, id: randomUUID(), keyword: "Scenario", name, tags: written, steps, examples: [] };
  const feature = { ...common, keyword: "Feature", language: "en", name: uri, children: [{ scenario }] };
  const pickle: Pickle = {
    id: randomUUID(),
    uri,
    location,
    name,
    language: "en",
    astNodeIds: [scenario.id],
    tags: written.map(({ id, name }) => ({ name, astNodeId: id })),
    steps: steps.map(({ id, text }) => ({ id: randomUUID(), text, astNodeIds: [id] })),
  };
  return { gherkinDocument: { uri, feature, comments: [] }, pickle };
}
