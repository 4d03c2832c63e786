// What a team says about a step beyond what cucumber-js knows: in the step's options, and on the command line.

import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import type { Arguments } from "../arguments.js";
import { isBelow } from "../files.js";
import { StartError } from "../messages.js";
import { requireInProject, type StepDefinition } from "./cucumber.js";

interface Said {
  repeatable: boolean;
  shared: boolean;
  needs: string[];
  provides: string[];
  examples: string[];
  description: string;
}

export function nameOf({ uri, line, pattern }: StepDefinition): string {
  return `${uri}:${line}: step ${typeof pattern === "string" ? `"${pattern}"` : pattern}`;
}

export function optionsOf(step: StepDefinition, argumentCount: number, args: Arguments): Said {
  const { repeatable = false, needs = [], provides = [], examples = [], description = "" } = step.options;
  const refusal = (reason: string): StartError => new StartError(`${nameOf(step)}: ${reason}`);
  if (![needs, provides, examples].every((list) => Array.isArray(list) && list.every(isText))) {
    throw refusal("needs, provides and examples each take an array of strings");
  }
  if (typeof repeatable !== "boolean" || !isText(description)) {
    throw refusal("repeatable takes true or false, and description a string");
  }
  const fault = [...needs, ...provides].map((key) => faultInKey(key, argumentCount)).find(Boolean);
  if (fault) {
    throw refusal(fault);
  }
  const stranger = examples.find((example) => !step.expression.match(example));
  if (stranger !== undefined) {
    throw refusal(`it does not match its example "${stranger}"`);
  }
  return {
    repeatable: repeatable || args.repeatable.some((given) => spellings(step).includes(given)),
    shared: args.allShared || args.libraries.some((place) => defines(place, step)),
    needs,
    provides,
    examples,
    description,
  };
}

/** Refuses an argument that applies to no step. */
export function checkArguments(steps: StepDefinition[], args: Arguments): void {
  const unknown = args.repeatable.find((given) => !steps.some((step) => spellings(step).includes(given)));
  if (unknown !== undefined) {
    throw new StartError(`--repeatable names "${unknown}", and no step has that pattern`);
  }
  const idle = args.libraries.find((place) => !steps.some((step) => defines(place, step)));
  if (idle !== undefined) {
    throw new StartError(
      `--shared=${idle} marks nothing, as no step is defined in such a path or package. ` +
        "To give other teams an attribute of the World, write --share NAME",
    );
  }
}

function isText(value: unknown): boolean {
  return typeof value === "string";
}

function spellings({ pattern }: StepDefinition): string[] {
  return typeof pattern === "string" ? [pattern] : [pattern.source, String(pattern)];
}

function defines(place: string, step: StepDefinition): boolean {
  const packages = requireInProject.resolve.paths(place)?.map((folder) => path.join(folder, place)) ?? [];
  const places = place ? [place, ...packages].filter(existsSync) : [];
  return places.some((found) => isBelow(realpathSync(found), step.uri));
}

function faultInKey(key: string, argumentCount: number): string | undefined {
  const [, stem = key, position] = /^(.+)\.<([1-9]\d{0,3})>$/.exec(key) ?? [];
  if (/(^|\.)<[^<>]*>(\.|$)/.test(stem)) {
    return `the session key "${key}" must end in the number of one argument, counted from 1, as in "card.<1>"`;
  }
  if (Number(position) > argumentCount) {
    return `the session key "${key}" is named by argument ${position}, and the pattern has ${argumentCount}`;
  }
  return undefined;
}
