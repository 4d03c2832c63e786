// The project's own feature files, and what its configuration leaves out of them.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { create } from "@bufbuild/protobuf";
import { filesBelow, isBelow } from "../files.js";
import { type OwnSuite, OwnSuiteSchema } from "../generated/stepmesh/step/v1/manifest_pb.js";
import { messageOf, StartError } from "../messages.js";
import type { Cucumber } from "./cucumber.js";
import type { Project } from "./project.js";
import { translate } from "./regex.js";

/** Absolute paths. */
export interface Features {
  chosen: string[];
  leftOut: string[];
}

/** A file is the project's own if cucumber-js would find it with no paths, or if it is in one tree with a chosen file. */
export async function findFeatures(cucumber: Cucumber, paths: string[]): Promise<Features> {
  const { unexpandedSourcePaths, sourcePaths: chosen } = await cucumber.resolvePaths(paths);
  const withLine = unexpandedSourcePaths.find((given) => /:\d+$/.test(given));
  if (withLine) {
    throw new StartError(`cucumber-js's paths choose by line in ${withLine}; choose by tag or name, or whole files`);
  }
  const byDefault = (await cucumber.resolvePaths([])).sourcePaths;
  const beside = [...new Set(chosen.map(treeOf))].flatMap(filesBelow).filter((file) => file.endsWith(".feature"));
  const leftOut = new Set([...byDefault, ...beside]);
  for (const file of chosen) {
    leftOut.delete(file);
  }
  return { chosen, leftOut: [...leftOut] };
}

/** Returns the project's folder "features" that has the file, or else the file's own folder. */
function treeOf(file: string): string {
  const folders = path.relative(".", path.dirname(file)).split(path.sep);
  if (!isBelow(".", file) || !folders.includes("features")) {
    return path.dirname(file);
  }
  return path.resolve(...folders.slice(0, folders.indexOf("features") + 1));
}

export function ownSuite({ configuration, features, source }: Project): OwnSuite | undefined {
  const { tags, name: names } = configuration;
  if (!tags && names.length === 0 && features.leftOut.length === 0) {
    return undefined;
  }
  const chosen = new Set(features.chosen.map(fingerprint));
  const all = new Set([...chosen, ...features.leftOut.map(fingerprint)]);
  const files = [...all].sort().map((sha256) => ({ sha256, leftOut: !chosen.has(sha256) }));
  return create(OwnSuiteSchema, { source, tags, names: names.map(translateName), files });
}

function translateName(name: string): string {
  try {
    return translate(new RegExp(name));
  } catch (error) {
    throw new StartError(`cucumber-js's configuration chooses by the name ${name}: ${messageOf(error)}`);
  }
}

function fingerprint(file: string): string {
  const text = new TextDecoder().decode(readFileSync(file)).replaceAll("\r", "");
  return createHash("sha256").update(text).digest("hex");
}
