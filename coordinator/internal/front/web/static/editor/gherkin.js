// Reads Gherkin line by line, in any spoken language, also while it is half written.

/**
 * @typedef {[string, string]} Piece a class and its text
 * @typedef {{kind: string, pieces: Piece[], indent: string, keyword?: string, rest?: string, wait?: string, team?: string}} Reading a step's wait and its [team] have their blanks
 */

const headings = ["feature", "rule", "background", "scenarioOutline", "scenario", "examples"], steps = ["given", "when", "then", "and", "but"];
const beforeProse = ["feature", "rule", "examples", "description"];

export class Dialect {
  /** @param {Record<string, string[]>} keywords */
  constructor(keywords) {
    this.keywords = keywords;
    // A fixed dialect does not follow the text's "# language".
    this.fixed = false;
    this.steps = false;
    this.starts = [
      ...headings.flatMap((kind) => keywords[kind].map((word) => ({ kind, word: `${word}:` }))),
      ...steps.flatMap((kind) => keywords[kind].map((word) => ({ kind: "step", word }))),
    ].sort((a, b) => b.word.length - a.word.length);
  }

  /** @param {string[]} lines @param {any[]} [reviews] what the coordinator has said of each @returns {Reading[]} */
  read(lines, reviews = []) {
    let fence = "", last = "";
    return lines.map((line, i) => {
      const text = line.trimStart(), indent = line.slice(0, line.length - text.length), opens = text.match(/^("""|```|''')/)?.[0];
      let reading = fence || opens ? { kind: "text", pieces: [["value", text]] } : this.readLine(text, reviews[i]);
      // Prose may happen to wrap at "when".
      if (reading.kind === "step" && beforeProse.includes(last) && !this.starts.some(({ word }) => text.startsWith(word))) reading = { kind: "description", pieces: [["description", text]] };
      if (reading.kind !== "comment" && reading.kind !== "empty") last = reading.kind;
      if (opens && (!fence || fence === opens)) fence = fence ? "" : opens;
      return /** @type {Reading} */ ({ ...reading, indent });
    });
  }

  /** @param {string} text @param {any} [review] @returns {Omit<Reading, "indent">} */
  readLine(text, review) {
    if (isMarker(text)) return { kind: "marker", pieces: [["marker", text]] };
    if (text.startsWith("#")) return { kind: "comment", pieces: [["comment", text]] };
    if (text.startsWith("@")) return { kind: "tags", pieces: [["tag", text]] };
    if (text.startsWith("|")) return { kind: "row", pieces: cut(text, /\\.|\||<[^<>|]+>/g, (part) => (part === "|" ? "pipe" : part[0] === "<" ? "value" : "")) };
    const start = this.starts.find(({ word }) => text.startsWith(word))
      ?? this.starts.find(({ kind, word }) => kind === "step" && text.slice(0, word.length).toLowerCase() === word.toLowerCase());
    if (!start) return { kind: text ? "description" : "empty", pieces: [["description", text]] };
    const keyword = text.slice(0, start.word.length), rest = text.slice(keyword.length);
    if (start.kind !== "step") return { kind: start.kind, keyword: start.word, rest, pieces: [["heading", start.word], ["title", rest]] };
    const wait = waitOf(rest, review, review?.text === text), team = rest.slice(wait.length).match(/^\[ *[A-Za-z0-9-]+ *\] */)?.[0] ?? "";
    return { kind: "step", keyword, rest, wait, team, pieces: [["keyword", keyword], ["wait", wait], ["tag", team], ...valuePieces(rest.slice(wait.length + team.length))] };
  }
}

/** That of a .steps file, which has one heading in every language. */
class StepsDialect extends Dialect {
  /** @param {Record<string, string[]>} keywords */
  constructor(keywords) {
    super(keywords);
    this.steps = true;
    this.starts = [{ kind: "composite", word: "Step:" }, ...this.starts.filter(({ kind }) => kind === "step")];
  }

  /** @param {string} text @param {any} [review] @returns {Omit<Reading, "indent">} */
  readLine(text, review) {
    if (/^<\s*(data\s*table|table|doc\s*string)\s*>\s*$/i.test(text)) return { kind: "mark", pieces: [["value", text]] };
    const reading = super.readLine(text, review);
    if (reading.kind !== "composite") return reading;
    const title = cut(reading.rest ?? "", headingParts, (part) => (part[0] === "{" ? "value" : ""));
    return { ...reading, pieces: [reading.pieces[0], ...title.map(([name, part]) => /** @type {Piece} */ ([name || "title", part]))] };
  }
}

/** Finds an escape, or a parameter with its name. */
const headingParts = /\\.|\{([^{}:]*)[^{}]*\}/g;

/** Returns the heading of the composite step at a position, and the names of its parameters. @param {Reading[]} readings @param {number} at */
export function compositeAround(readings, at) {
  const heading = readings.findLast(({ kind }, i) => i <= at && kind === "composite")?.rest?.trim() ?? "";
  return { heading, names: [...heading.matchAll(headingParts)].map(([, name]) => name?.trim()).filter(Boolean) };
}

/** Returns the column at which a step's own sentence starts. @param {Reading} reading */
export const sentenceStart = ({ indent, keyword = "", wait = "", team = "" }) => indent.length + keyword.length + wait.length + team.length;

/** Says whether a line is one of the marks around a conflict. @param {string} text */
export const isMarker = (text) => /^(<<<<<<< yours|=======|>>>>>>> \S+)$/.test(text);

/** Finds the places that completion has left to be filled in. */
export const blanks = /(?<![$\\])\{[\p{L}\w -]+\}/gu;

/** Only the coordinator can tell a wait. Until it has read the line as it is now, its last answer counts, or else the look of an English one. @param {string} text @param {any} review @param {boolean} current */
function waitOf(text, review, current) {
  const said = review?.wait;
  // In an outline, the words that it has read have values in the place of placeholders.
  if (said && (current || text.startsWith(`${said} `))) return text.match(new RegExp(`^(?:\\S+\\s+){${said.split(/\s+/).length}}`))?.[0] ?? "";
  if (current) return "";
  return text.match(/^(?:(?:after|within) (?:\d[\d.]* ?(?:working |business )?[a-z]+ )+|at \d\d?:\d\d(?::\d\d)? (?:\w+\/\S+ |UTC )?)/)?.[0] ?? "";
}

/** @param {string} text @returns {Piece[]} */
function valuePieces(text) {
  return cut(text, /\$\{[^}]*\}|"?\{[\p{L}\w -]+\}"?|"[^"]*"|<[^<>]+>|(?<![\p{L}\d])-?\d+(?:[.,]\d+)*/gu, (part) => (/^"?\{/.test(part) ? "blank" : "value"));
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
export const languageOf = (text) => text.match(/^(?:[^\S\n]*(?:#.*)?\n){0,50}?[^\S\n]*#\s*language\s*:\s*([\w-]+)/)?.[1] ?? "en";

/** @type {Map<string, Promise<Dialect | undefined>>} */
const dialects = new Map();

/** An unknown language reads as English. @param {string} language @param {boolean} [steps] for a .steps file @returns {Promise<Dialect>} */
export async function dialectOf(language, steps = false) {
  const key = `${language} ${steps}`, Kind = steps ? StepsDialect : Dialect;
  if (!dialects.has(key)) dialects.set(key, fetch(`/static/dialects/${language}.json`).then((r) => r.json()).then((d) => d && new Kind(d.Keywords)));
  return (await dialects.get(key)) ?? dialectOf("en", steps);
}

/** Returns the line that picks the scenario, or the row of examples, at a position. Outside one it returns 0. @param {Reading[]} readings @param {number} at */
export function scenarioAt(readings, at) {
  while (readings[at].kind === "tags" && readings[at + 1]) at++;
  const start = readings.findLastIndex(({ kind }, i) => i <= at && headings.includes(kind)), kind = readings[start]?.kind ?? "";
  if (kind === "examples" && readings[at].kind === "row") return at + 1;
  return kind.startsWith("scenario") || kind === "examples" ? start + 1 : 0;
}
