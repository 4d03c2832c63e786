// Paths in the team's project.

import { readdirSync } from "node:fs";
import path from "node:path";

/** Passes over installed packages, and hidden files such as an editor's. */
export function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? filesBelow(file) : [file];
    });
}

/** Says whether a file is that place, or is somewhere in it. */
export function isBelow(place: string, file: string): boolean {
  const way = path.relative(place, file);
  return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
}

export function withSlashes(file: string): string {
  return file.replaceAll(path.sep, "/");
}
