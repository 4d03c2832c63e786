// JSON that loses nothing: every digit of a number is kept, and a value that JSON would change is refused.

import { types } from "node:util";
import { isInteger, isSafeNumber, LosslessNumber, parse } from "lossless-json";

export function decode(json: string): unknown {
  return parse(json, null, readNumber);
}

/** The name is what the message calls the value. */
export function encode(value: unknown, name: string): string {
  return write(value, name, []);
}

/** Gives the numbers that have not changed since an earlier value their text in that, such as 19.90. */
export function keepNumbers(json: string, earlier: string | undefined): string {
  const texts = new Map<string, string>();
  rewriteNumbers(earlier ?? "", (text, place, field) => {
    texts.set(place, text);
    texts.set(field, texts.get(field) ?? text);
    return text;
  });
  // A list's items may have moved, so a number in a new place is known by its field.
  return texts.size === 0
    ? json
    : rewriteNumbers(json, (text, place, field) => texts.get(place) ?? texts.get(field) ?? text);
}

/** `place` stands for a number's value and its path, and `field` for the same with no positions in lists. */
function rewriteNumbers(json: string, rewrite: (text: string, place: string, field: string) => string): string {
  const visit = (value: unknown, place: string, field: string): string => {
    if (value instanceof LosslessNumber) {
      const number = readNumber(value.value);
      return rewrite(value.value, `at ${place}=${number}`, `in ${field}=${number}`);
    }
    if (Array.isArray(value)) {
      return `[${value.map((item, index) => visit(item, `${place}[${index}]`, `${field}[]`))}]`;
    }
    if (value === null || typeof value !== "object") {
      return JSON.stringify(value);
    }
    const entries = Object.entries(value).map(([key, item]) => [JSON.stringify(key), item]);
    return `{${entries.map(([key, item]) => `${key}:${visit(item, place + key, field + key)}`)}}`;
  };
  return json && visit(parse(json), "", "");
}

function readNumber(text: string): number | bigint | LosslessNumber {
  if (isInteger(text)) {
    return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
  }
  return isSafeNumber(text) && !mayBeRounded(Number(text)) ? Number(text) : new LosslessNumber(text);
}

/** From 1e21 on, a number is written with an exponent, and nobody takes it for an id. */
function mayBeRounded(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
}

function write(value: unknown, name: string, around: object[]): string {
  if (typeof value === "number" && mayBeRounded(value)) {
    throw new TypeError(`${name} is a number above 2^53, which may have lost digits; keep it as a bigint or a string`);
  }
  if (typeof value === "bigint" || value instanceof LosslessNumber) {
    return value.toString();
  }
  const isDate = types.isDate(value) && !Number.isNaN(value.getTime());
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value) || isDate) {
    return JSON.stringify(value);
  }
  if (typeof value !== "object") {
    const what = value === undefined || typeof value === "number" ? String(value) : `a ${typeof value}`;
    throw new TypeError(`${name} is ${what}, which JSON cannot hold`);
  }
  if (around.includes(value)) {
    throw new TypeError(`${name} contains itself, which JSON cannot hold`);
  }
  return writeObject(value, name, [...around, value]);
}

function writeObject(value: object, name: string, around: object[]): string {
  if (Array.isArray(value)) {
    return `[${Array.from(value, (item, index) => write(item, `${name}[${index}]`, around))}]`;
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype && Object.getPrototypeOf(prototype)) {
    const what = `an instance of ${value.constructor?.name || "a class"}`;
    throw new TypeError(`${name} is ${what}, which JSON cannot hold; use plain objects and arrays`);
  }
  const present = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${present.map(([key, item]) => `${JSON.stringify(key)}:${write(item, `${name}.${key}`, around)}`)}}`;
}
