// The command line. What is not the host's own goes to cucumber-js's parser.

import { parseArgs } from "node:util";
import { checkName } from "./host/settings.js";
import { messageOf, StartError } from "./messages.js";

export const usage = `Usage: stepmesh-cucumber-js TEAM [options] [cucumber-js's arguments]

Serve a cucumber-js project's steps as a Stepmesh team, until SIGTERM or Ctrl-C.

  --workers N                  the most scenarios that are open at once, each in its own process
  --share NAME                 keep this attribute of the World in the session, for other teams
  --repeatable PATTERN         a step that does no harm if run twice
  --steps FILE                 a .steps file to publish, or a folder of them
  --shared, --shared=PLACE     mark all steps, or those of a path or package, as a library's
  --contact TEXT               whom to call about these steps
  --component-version VERSION  the version of what the steps drive
  --manifest                   print the team's manifest, and exit

Other arguments, such as --profile, --config, --import and paths, mean what they mean to cucumber-js.
It listens on STEPMESH_LISTEN, by default a free loopback port.`;

export interface Arguments {
  help: boolean;
  manifest: boolean;
  team: string;
  contact: string;
  version: string;
  workers?: number;
  /** From --share. */
  attributes: string[];
  repeatable: string[];
  steps: string[];
  /** From a bare --shared. */
  allShared: boolean;
  /** From --shared=PLACE. */
  libraries: string[];
  cucumber: string[];
}

const options = {
  help: { type: "boolean", short: "h", default: false },
  manifest: { type: "boolean", default: false },
  shared: { type: "boolean", default: false },
  contact: { type: "string", default: "" },
  "component-version": { type: "string", default: "" },
  workers: { type: "string" },
  share: { type: "string", multiple: true },
  repeatable: { type: "string", multiple: true },
  steps: { type: "string", multiple: true },
} as const;

const libraryPrefix = "--shared=";
const reservedAttributes = ["stepmesh", "attach", "log", "link", "parameters", "constructor", "__proto__"];

export function readArguments(words: string[]): Arguments {
  const libraries = words.filter((word) => word.startsWith(libraryPrefix));
  const { own, others } = divide(words.filter((word) => !libraries.includes(word)));
  const values = parse(own);
  const [team = "", ...cucumber] = others;
  if (!values.help) {
    checkTeam(team);
  }
  return {
    help: values.help,
    manifest: values.manifest,
    team,
    contact: values.contact,
    version: values["component-version"],
    workers: readWorkers(values.workers),
    attributes: [...new Set(values.share?.flatMap((list) => list.split(",")).map(readAttribute))],
    repeatable: values.repeatable ?? [],
    steps: values.steps ?? [],
    allShared: values.shared,
    libraries: libraries.map((word) => word.slice(libraryPrefix.length)),
    cucumber,
  };
}

function divide(words: string[]): { own: string[]; others: string[] } {
  const own = new Set<number>();
  for (const token of parseArgs({ args: words, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" || !Object.hasOwn(options, token.name)) {
      continue;
    }
    own.add(token.index);
    if (token.inlineValue === false) {
      own.add(token.index + 1);
    }
  }
  const others = words.filter((_, index) => !own.has(index));
  const afterShared = words.includes("--shared") ? words[words.indexOf("--shared") + 1] : undefined;
  if (afterShared && afterShared !== others[0] && !afterShared.startsWith("-")) {
    throw new StartError(
      `write --shared=${afterShared} to mark a library's steps, or put --shared last to mark all. ` +
        `To give other teams an attribute of the World, write --share ${afterShared}`,
    );
  }
  return { own: words.filter((_, index) => own.has(index)), others };
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options }).values;
  } catch (error) {
    throw new StartError(messageOf(error));
  }
}

function checkTeam(team: string): void {
  if (!team || team.startsWith("-")) {
    throw new StartError("name the team first, as in `stepmesh-cucumber-js web`; --help has the options");
  }
  checkName("a team", team);
}

function readWorkers(text: string | undefined): number | undefined {
  if (text === undefined) {
    return undefined;
  }
  if (!/^[1-9]\d{0,3}$/.test(text)) {
    throw new StartError(`--workers is "${text}": write a number from 1 to 9999`);
  }
  return Number(text);
}

function readAttribute(text: string): string {
  const name = text.trim();
  if (!/^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name)) {
    throw new StartError(
      `--share takes names of the World's attributes, such as orderId, and "${name}" is none. ` +
        "To mark a library's steps, write --shared=PLACE",
    );
  }
  if (reservedAttributes.includes(name)) {
    throw new StartError(`--share cannot name ${name}, which every World has for another purpose`);
  }
  return name;
}
