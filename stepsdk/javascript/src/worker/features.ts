// The project's own feature files, and what its configuration leaves out of them.

import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { create } from "@bufbuild/protobuf";
import { isBelow } from "../files.js";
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

/** A file is the project's own if cucumber-js would find it with no paths, if paths pass it by, or if it is in one tree with a chosen file. */
export async function findFeatures(cucumber: Cucumber, paths: string[]): Promise<Features> {
  const { unexpandedSourcePaths, sourcePaths: chosen } = await cucumber.resolvePaths(paths);
  const withLine = unexpandedSourcePaths.find((given) => /:\d+$/.test(given));
  if (withLine) {
    throw new StartError(`cucumber-js's paths choose by line in ${withLine}; choose by tag or name, or whole files`);
  }
  const byDefault = (await cucumber.resolvePaths([])).sourcePaths;
  const beside = [...new Set(chosen.map(treeOf))].flatMap(featuresBelow);
  const passedBy = paths.length > 0 ? featuresBelow(process.cwd()) : [];
  const leftOut = new Set([...byDefault, ...beside, ...passedBy]);
  for (const file of chosen) {
    leftOut.delete(file);
  }
  return { chosen, leftOut: [...leftOut] };
}

function featuresBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "node_modules") {
      return [];
    }
    if (entry.isDirectory()) {
      return isReadable(file) && !isForStepmesh(file) ? featuresBelow(file) : [];
    }
    return file.endsWith(".feature") && isReadable(file) ? [file] : [];
  });
}

/** Says whether a folder holds what only Stepmesh runs. */
function isForStepmesh(folder: string): boolean {
  return folder === path.resolve("journeys") || existsSync(path.join(folder, "stepmesh.yaml"));
}

/** A project's folder may hold such things as a container's volume. */
function isReadable(file: string): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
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
  const chosen = new Set(features.chosen.map(readFeature).map(fingerprint));
  const all = new Set([...chosen, ...features.leftOut.map(readFeature).map(fingerprint)]);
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

export function readFeature(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}

export function fingerprint(text: string): string {
  const plain = text.replace(/^\ufeff/, "").replaceAll("\r", "");
  return createHash("sha256").update(plain).digest("hex");
}
