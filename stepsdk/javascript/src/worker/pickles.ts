// Describes a scenario to its hooks, in Cucumber's messages.

import { randomUUID } from "node:crypto";
import type * as messages from "@cucumber/messages";
import type { Scenario, Step } from "../generated/stepmesh/step/v1/service_pb.js";
import type { Cucumber } from "./cucumber.js";

export interface Described {
  gherkinDocument: messages.GherkinDocument;
  pickle: messages.Pickle;
}

// By the numbers of KeywordType.
const stepTypes = ["Unknown", "Context", "Action", "Outcome"] as messages.PickleStepType[];

/** Hooks get the whole document. If cucumber-js cannot read that, they get one with only this scenario. */
export function describe(scenario: Scenario, cucumber: Cucumber): Described {
  return parse(scenario, cucumber) ?? sketch(scenario);
}

/** Returns the step as hooks and cucumber-js take it, with the ids of the pickle's step on its line. */
export function pickleStepFor(step: Step, { gherkinDocument, pickle }: Described): messages.PickleStep {
  const steps = childrenOf(gherkinDocument).flatMap((child) => (child.scenario ?? child.background)?.steps ?? []);
  const id = steps.find(({ location }) => location.line === step.line)?.id;
  const written = pickle.steps.find(({ astNodeIds }) => astNodeIds[0] === id);
  return {
    id: written?.id ?? randomUUID(),
    astNodeIds: written?.astNodeIds ?? [],
    type: stepTypes[step.keywordType],
    text: step.text,
    argument: argumentOf(step),
  };
}

function argumentOf({ table, docString }: Step): messages.PickleStepArgument | undefined {
  if (!table && !docString) {
    return undefined;
  }
  return {
    dataTable: table && { rows: table.rows.map(({ cells }) => ({ cells: cells.map((value) => ({ value })) })) },
    docString: docString && { content: docString.content, mediaType: docString.mediaType || undefined },
  };
}

function parse({ feature, uri, line, tags }: Scenario, cucumber: Cucumber): Described | undefined {
  const parsed = cucumber.parseFeature(feature?.text ?? "", uri, feature?.language || "en");
  const gherkinDocument = parsed[0]?.gherkinDocument;
  const id = gherkinDocument && idAt(gherkinDocument, line);
  const pickle = parsed.find((message) => id && message.pickle?.astNodeIds.at(-1) === id)?.pickle;
  if (!gherkinDocument || !pickle) {
    return undefined;
  }
  // The coordinator's tags chose the Before and After hooks, so they choose the step hooks too.
  pickle.tags = tags.map((name) => pickle.tags.find((tag) => tag.name === name) ?? { name, astNodeId: "" });
  return { gherkinDocument, pickle };
}

function childrenOf({ feature }: messages.GherkinDocument): messages.RuleChild[] {
  return feature?.children.flatMap((child) => child.rule?.children ?? child) ?? [];
}

/** Returns the id of the scenario or the example row on a line. */
function idAt(document: messages.GherkinDocument, line: number): string | undefined {
  const scenarios = childrenOf(document).flatMap(({ scenario }) => scenario ?? []);
  const rows = scenarios.flatMap(({ examples }) => examples).flatMap(({ tableBody }) => tableBody);
  return [...scenarios, ...rows].find(({ location }) => location.line === line)?.id;
}

function sketch(told: Scenario): Described {
  const { name, uri, line } = told;
  const language = told.feature?.language || "en";
  const location = { line };
  const common = { location, description: "", tags: [] };
  const tags = told.tags.map((name) => ({ id: randomUUID(), location, name }));
  const steps = told.writtenSteps.map(({ text, line }) => ({
    id: randomUUID(),
    location: { line },
    keyword: "* ",
    text,
  }));
  const scenario = { ...common, id: randomUUID(), keyword: "Scenario", name, tags, steps, examples: [] };
  const inRule = told.rule && {
    ...common,
    id: randomUUID(),
    keyword: "Rule",
    name: told.rule.name,
    children: [{ scenario }],
  };
  const children = [inRule ? { rule: inRule } : { scenario }];
  const feature = { ...common, keyword: "Feature", language, name: told.feature?.name ?? uri, children };
  const pickle: messages.Pickle = {
    id: randomUUID(),
    uri,
    location,
    name,
    language,
    astNodeIds: [scenario.id],
    tags: tags.map(({ id, name }) => ({ name, astNodeId: id })),
    steps: steps.map(({ id, text }) => ({ id: randomUUID(), text, astNodeIds: [id] })),
  };
  return { gherkinDocument: { uri, feature, comments: [] }, pickle };
}
