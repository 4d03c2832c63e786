// Keeps the World's attributes that --share names in step with the session.

import type { World } from "./cucumber.js";
import { encode, keepNumbers } from "./json.js";
import type { SharedSession } from "./session.js";

/** An attribute's JSON on each side when the two last met. Each is undefined if that side lacked it. */
interface Seen {
  session?: string;
  world?: string;
}

export class SharedAttributes {
  readonly #world: World;
  readonly #seen: Map<string, Seen>;

  constructor(names: string[], world: World) {
    this.#world = world;
    // A constructor's null says that there is no value yet, so no other team should find one.
    this.#seen = new Map(names.map((name) => [name, world[name] === null ? { world: "null" } : {}]));
  }

  /** Takes over only what has changed in the session, so that an object in the World stays the same object. */
  takeFrom(session: SharedSession): void {
    for (const [name, seen] of this.#seen) {
      const json = session.peek(name)?.json;
      if (json === seen.session) {
        continue;
      }
      this.#world[name] = json === undefined ? undefined : session.get(name);
      seen.session = json;
      seen.world = this.#encode(name);
    }
  }

  /** Throws if JSON cannot hold an attribute. That is said once, so that the After hooks can pass. */
  giveTo(session: SharedSession): void {
    for (const [name, seen] of this.#seen) {
      try {
        this.#give(name, seen, session);
      } catch (error) {
        this.#seen.delete(name);
        throw error;
      }
    }
  }

  #give(name: string, seen: Seen, session: SharedSession): void {
    const json = this.#encode(name);
    if (json === seen.world) {
      return;
    }
    if (json === undefined) {
      session.delete(name);
    } else {
      const earlier = session.peek(name);
      session.store(name, { json: keepNumbers(json, earlier?.json), secret: earlier?.secret ?? false });
    }
    seen.world = json;
    seen.session = session.peek(name)?.json;
  }

  #encode(name: string): string | undefined {
    const value = this.#world[name];
    return value === undefined ? undefined : encode(value, `--share ${name}: this.${name}`);
  }
}
