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
