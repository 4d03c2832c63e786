// Reads Gherkin line by line, in any spoken language, also while it is half written.

/**
 * @typedef {[string, string]} Piece a class and its text
 * @typedef {{kind: string, pieces: Piece[], indent: string, keyword?: string, rest?: string}} Reading
 */

const headings = ["feature", "rule", "background", "scenarioOutline", "scenario", "examples"], steps = ["given", "when", "then", "and", "but"];

export class Dialect {
  /** @param {Record<string, string[]>} keywords */
  constructor(keywords) {
    this.keywords = keywords;
    // A fixed dialect does not follow the text's "# language".
    this.fixed = false;
    this.starts = [
      ...headings.flatMap((kind) => keywords[kind].map((word) => ({ kind, word: `${word}:` }))),
      ...steps.flatMap((kind) => keywords[kind].map((word) => ({ kind: "step", word }))),
    ].sort((a, b) => b.word.length - a.word.length);
  }

  /** @param {string[]} lines @returns {Reading[]} */
  read(lines) {
    let fence = "";
    return lines.map((line) => {
      const text = line.trimStart(), indent = line.slice(0, line.length - text.length), opens = text.match(/^("""|```)/)?.[0];
      const reading = fence || opens ? { kind: "text", pieces: [["value", text]] } : this.readLine(text);
      if (opens && (!fence || fence === opens)) fence = fence ? "" : opens;
      return /** @type {Reading} */ ({ ...reading, indent });
    });
  }

  /** @param {string} text */
  readLine(text) {
    if (isMarker(text)) return { kind: "marker", pieces: [["marker", text]] };
    if (text.startsWith("#")) return { kind: "comment", pieces: [["comment", text]] };
    if (text.startsWith("@")) return { kind: "tags", pieces: [["tag", text]] };
    if (text.startsWith("|")) return { kind: "row", pieces: cut(text, /\\.|\||<[^<>|]+>/g, (part) => (part === "|" ? "pipe" : part[0] === "<" ? "value" : "")) };
    const start = this.starts.find(({ word }) => text.startsWith(word));
    if (!start) return { kind: text ? "description" : "empty", pieces: [["description", text]] };
    const rest = text.slice(start.word.length);
    return { kind: start.kind, keyword: start.word, rest, pieces: start.kind === "step" ? [["keyword", start.word], ...stepPieces(rest)] : [["heading", start.word], ["title", rest]] };
  }
}

/** Says whether a line is one of the marks around a conflict. @param {string} text */
export const isMarker = (text) => /^(<<<<<<< yours|=======|>>>>>>> \S+)$/.test(text);

/** Finds the places that completion has left to be filled in. */
export const blanks = /(?<![$\\])\{[\p{L}\w -]+\}/gu;

/** @param {string} text @returns {Piece[]} */
function stepPieces(text) {
  const wait = text.match(/^(?:(?:after|within) (?:\d[\d.]* ?[a-z]+ )+|at \d\d?:\d\d(?::\d\d)? (?:\w+\/\S+ |UTC )?)/)?.[0] ?? "";
  return [["wait", wait], ...cut(text.slice(wait.length), /\$\{[^}]*\}|"?\{[\p{L}\w -]+\}"?|"[^"]*"|<[^<>]+>|(?<![\p{L}\d])-?\d+(?:[.,]\d+)*/gu, (part) => (/^"?\{/.test(part) ? "blank" : "value"))];
}

/** @param {string} text @param {RegExp} pattern @param {(part: string) => string} classOf @returns {Piece[]} */
export function cut(text, pattern, classOf) {
  /** @type {Piece[]} */
  const pieces = [];
  let done = 0;
  for (const { 0: part, index } of text.matchAll(pattern)) {
    pieces.push(["", text.slice(done, index)], [classOf(part), part]);
    done = index + part.length;
  }
  return [...pieces, ["", text.slice(done)]];
}

/** @param {string} text */
export const languageOf = (text) => text.match(/^(?:[^\S\n]*(?:#.*)?\n){0,50}?[^\S\n]*#\s*language\s*:\s*([a-zA-Z_-]+)/)?.[1] ?? "en";

/** @type {Map<string, Promise<Dialect | undefined>>} */
const dialects = new Map();

/** An unknown language reads as English. @param {string} language @returns {Promise<Dialect>} */
export async function dialectOf(language) {
  if (!dialects.has(language)) dialects.set(language, fetch(`/static/dialects/${language}.json`).then((r) => r.json()).then((d) => d && new Dialect(d.Keywords)));
  return (await dialects.get(language)) ?? dialectOf("en");
}

/** Returns the line that picks the scenario, or the row of examples, at a position. Outside one it returns 0. @param {Reading[]} readings @param {number} at */
export function scenarioAt(readings, at) {
  while (readings[at].kind === "tags" && readings[at + 1]) at++;
  const start = readings.findLastIndex(({ kind }, i) => i <= at && headings.includes(kind)), kind = readings[start]?.kind ?? "";
  if (kind === "examples" && readings[at].kind === "row") return at + 1;
  return kind.startsWith("scenario") || kind === "examples" ? start + 1 : 0;
}
