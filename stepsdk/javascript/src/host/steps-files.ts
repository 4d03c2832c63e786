// Reads a team's .steps files as text. Only the coordinator parses them.

import { existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { create } from "@bufbuild/protobuf";
import { filesBelow, isBelow, withSlashes } from "../files.js";
import { type StepsFile, StepsFileSchema } from "../generated/stepmesh/step/v1/manifest_pb.js";
import { messageOf, StartError } from "../messages.js";

export const maxManifestBytes = 8 << 20;

/** Returns the named files, and those below the named folders, in the order of their names. */
export function readStepsFiles(paths: string[]): StepsFile[] {
  const texts = new Map<string, string>();
  for (const given of paths) {
    try {
      add(texts, given);
    } catch (error) {
      throw new StartError(`--steps: ${messageOf(error)}`);
    }
  }
  return [...texts.keys()].sort().map((file) => create(StepsFileSchema, { file, text: texts.get(file) }));
}

function add(texts: Map<string, string>, given: string): void {
  if (!existsSync(given)) {
    throw new Error(`${given}: there is no such file`);
  }
  const files = (statSync(given).isDirectory() ? filesBelow(given) : [given]).filter((file) => file.endsWith(".steps"));
  if (files.length === 0) {
    throw new Error(`${given}: this is neither a .steps file nor a folder that has one`);
  }
  for (const file of files) {
    const name = withSlashes(path.join(portableName(given), path.relative(given, file)));
    const text = textOf(file, name);
    if ((texts.get(name) ?? text) !== text) {
      throw new Error(`${name}: two different files have this name; rename one`);
    }
    texts.set(name, text);
  }
}

/** Returns a name for a path that is the same on every machine. */
function portableName(given: string): string {
  if (!path.isAbsolute(given)) {
    return given;
  }
  return isBelow(".", given) ? path.relative(".", given) : path.basename(given);
}

function textOf(file: string, name: string): string {
  if (statSync(file).size > maxManifestBytes) {
    throw new Error(`${name}: the file is larger than a manifest's limit of 8 MiB`);
  }
  const text = decode(readFileSync(file));
  if (text === undefined || text.includes("\0")) {
    throw new Error(`${name}: the file is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8`);
  }
  // A checkout's line ends depend on the machine, and a manifest must not.
  return text.replace(/\r\r\n|\r\n|\r/g, "\n");
}

function decode(data: Buffer): string | undefined {
  const marks: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };
  try {
    return new TextDecoder(marks[data.toString("hex", 0, 2)] ?? "utf-8", { fatal: true }).decode(data);
  } catch {
    return undefined;
  }
}
