// Turns what was thrown into a message, and a stack of the team's own lines.

import path from "node:path";
import { fileURLToPath } from "node:url";
import { format, stripVTControlCharacters, types } from "node:util";
import { cut } from "../cut.js";
import type { Verdict } from "../exchange.js";
import { isBelow, withSlashes } from "../files.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";

const hostFolder = fileURLToPath(new URL("..", import.meta.url));
const maxCauses = 10;
/** Keeps one error from crowding its causes out of the stack. */
const maxCauseBytes = 4 << 10;

export function isError(thrown: unknown): thrown is Error {
  return thrown instanceof Error || types.isNativeError(thrown);
}

export function failure(thrown: unknown): Verdict {
  if (!isError(thrown)) {
    return { outcome: Outcome.FAILED, message: format(thrown) };
  }
  const stack = frames(thrown);
  for (const cause of causes(thrown)) {
    stack.push(`caused by ${cut(headline(cause), maxCauseBytes)}`, ...frames(cause));
  }
  return {
    outcome: Outcome.FAILED,
    message: headline(thrown),
    errorType: String(thrown.name),
    stack: stack.join("\n"),
  };
}

/** Returns the errors behind one, with the members of an AggregateError. */
function causes(error: Error): Error[] {
  const found = new Set([error]);
  for (const each of found) {
    const members: unknown[] = each instanceof AggregateError ? each.errors : [];
    for (const cause of [...members, each.cause].filter(isError)) {
      if (found.size <= maxCauses) {
        found.add(cause);
      }
    }
  }
  return [...found].slice(1);
}

function headline(error: Error): string {
  const name = String(error.name);
  const message = stripVTControlCharacters(String(error.message));
  if (!message) {
    return name;
  }
  return name === "Error" || name.startsWith("AssertionError") ? message : `${name}: ${message}`;
}

function frames({ stack }: Error): string[] {
  const found: string[] = [];
  for (const [, name = "", place = "", line] of String(stack).matchAll(
    /^ +at (?:async )?(?:(.+?) \()?(.+):(\d+):\d+\)?$/gm,
  )) {
    const file = /^file:\/\/\//.test(place) ? fileURLToPath(place) : place;
    if (path.isAbsolute(file) && !isBelow(hostFolder, file) && !withSlashes(file).includes("/@cucumber/")) {
      found.push(`${withSlashes(path.relative(".", file))}:${line} ${name}`.trimEnd());
    }
  }
  // Steps that are installed as a package have only a library's frames.
  const firstOwn = found.findIndex((frame) => !frame.includes("node_modules/"));
  return found.slice(Math.max(0, firstOwn));
}
