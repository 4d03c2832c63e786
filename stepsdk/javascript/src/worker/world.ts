// Makes a scenario's World.

import type { Attached, World } from "./cucumber.js";
import type { Execution } from "./execution.js";
import type { Project } from "./project.js";

/** `running` returns the execution that calling code belongs to. */
export function makeWorld({ cucumber, library }: Project, parameters: object, running: () => Execution): World {
  const attacher = new cucumber.AttachmentManager((attached) => keep(attached, running()));
  const world = new library.World({
    attach: attacher.create.bind(attacher),
    log: attacher.log.bind(attacher),
    link: attacher.link.bind(attacher),
    parameters,
  });
  return Object.defineProperty(world, "stepmesh", { get: () => running().stepmesh, configurable: true });
}

/** Lays the run's parameters over the World's. One that is configured as a number, say, stays a number. */
export function worldParameters(configured: Record<string, unknown>, run: Readonly<Record<string, string>>): object {
  const overrides = Object.entries(run).map(([name, text]) => {
    const type = Object.hasOwn(configured, name) && configured[name] !== null ? typeof configured[name] : "string";
    return [name, type === "string" || type === "undefined" ? text : parseAs(type, name, text)];
  });
  return { ...structuredClone(configured), ...Object.fromEntries(overrides) };
}

function parseAs(type: string, name: string, text: string): unknown {
  try {
    const value = JSON.parse(text);
    if (typeof value === type) {
      return value;
    }
  } catch {
    // The parser's own message would quote the text, which may be a secret.
  }
  throw new TypeError(`the run's parameter ${name} must be JSON of the type ${type}, as the World's parameter is`);
}

function keep({ data, media, fileName = "" }: Attached, execution: Execution): void {
  const body = media.encoding === "BASE64" ? Buffer.from(data, "base64") : data;
  execution.leave({ type: "attachment", name: String(fileName), mediaType: String(media.contentType), body });
}
