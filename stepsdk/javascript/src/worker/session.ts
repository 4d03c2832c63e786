// The values that all steps of a scenario share.

import type { Trace } from "../exchange.js";
import type { Session } from "../index.cjs";
import { decode, encode, keepNumbers } from "./json.js";

interface Value {
  json: string;
  secret: boolean;
}

const maxBytes = 4 << 20;
const maxKeys = 1000;
const maxKeyBytes = 200;

export class SharedSession implements Session {
  readonly #values: Map<string, Value>;
  readonly #reads = new Set<string>();
  readonly #leave: (trace: Trace) => void;

  constructor(sent: Record<string, Value>, leave: (trace: Trace) => void) {
    this.#values = new Map(Object.entries(sent).filter(([, { json }]) => json));
    this.#leave = leave;
  }

  get<T>(key: string): T {
    if (!this.has(key)) {
      throw new Error(`the session has no key "${key}"; it has ${this.#others(key)}`);
    }
    return decode(this.peek(key)?.json as string) as T;
  }

  has(key: string): boolean {
    if (isKey(key) && !this.#reads.has(key) && this.#reads.size < maxKeys) {
      this.#leave({ type: "read", key });
      this.#reads.add(key);
    }
    return this.#values.has(key);
  }

  set(key: string, value: unknown): void {
    this.store(key, { json: this.#encode(key, value), secret: false });
  }

  setSecret(key: string, value: unknown): void {
    const json = this.#encode(key, value);
    try {
      this.store(key, { json, secret: true });
    } catch (error) {
      // The step may have printed it.
      this.#leave({ type: "mask", secret: json });
      throw error;
    }
  }

  delete(key: string): boolean {
    if (this.#values.has(key)) {
      this.#leave({ type: "change", key, json: "", secret: false });
    }
    return this.#values.delete(key);
  }

  keys(): string[] {
    return [...this.#values.keys()].sort();
  }

  /** Does not count as a read. */
  peek(key: string): Value | undefined {
    return this.#values.get(key);
  }

  store(key: string, value: Value): void {
    if (!isKey(key)) {
      throw new TypeError(
        `"${String(key).slice(0, 40)}" cannot be a session key: use a string of 1 to ${maxKeyBytes} bytes`,
      );
    }
    const after = new Map(this.#values).set(key, value);
    const size = [...after.values()].reduce((sum, { json }) => sum + Buffer.byteLength(json), 0);
    if (size > maxBytes || after.size > maxKeys) {
      throw new RangeError(
        `setting "${key}" would make the session ${size} bytes in ${after.size} keys; ` +
          `the limits are ${maxBytes} and ${maxKeys}. Attach large data instead`,
      );
    }
    this.#leave({ type: "change", key, json: value.json, secret: value.secret });
    this.#values.set(key, value);
  }

  #encode(key: string, value: unknown): string {
    return keepNumbers(encode(value, `the value for "${key}"`), this.peek(key)?.json);
  }

  /** Names those who have "card" if "card.Sam" is missing, and otherwise every key. */
  #others(missing: string): string {
    const family = `${String(missing).split(".")[0]}.`;
    const names = this.keys().flatMap((key) => (key.startsWith(family) ? key.slice(family.length) : []));
    if (names.length > 0) {
      return `"${family.slice(0, -1)}" for ${names.join(", ")}`;
    }
    return this.keys().join(", ") || "none";
  }
}

/** A protobuf map is a plain object here, which would drop the key "__proto__". */
function isKey(key: unknown): boolean {
  if (typeof key !== "string" || key === "__proto__" || /\p{Surrogate}/u.test(key)) {
    return false;
  }
  return key.length > 0 && Buffer.byteLength(key) <= maxKeyBytes;
}
