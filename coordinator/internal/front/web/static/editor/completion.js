// Offers the catalog's steps, the language's keywords, fresh values, the cells of lent rows, the calendar's moments, and a composite step's names.
import { callAll, project } from "../api.js";
import { fill, find, make } from "../dom.js";
import { ownTeam } from "./definition.js";
import { compositeAround, sentenceStart } from "./gherkin.js";
import { nextBlank } from "./typing.js";

/** @typedef {{text: string, from: number, to?: number, team?: string, about?: string, step?: any}} Offer */

const mostOffers = 8, freshFor = 20e3;

const freshValues = [
  ["new.word", "Letters and digits, new for each attempt"],
  ["new.number", "15 digits, new for each attempt"],
  ["new.uuid", "A UUID, new for each attempt"],
  ["date.today", "The day on which the attempt began"],
  ["date.today+1", "A number of days later"],
  ["date.today-1", "A number of days earlier"],
  ["date.working+1", "A number of working days later"],
  ["date.working-1", "A number of working days earlier"],
];

/** Returns the cells that the steps above a line lend: in its own scenario, and in backgrounds. @param {import("./sheet.js").Sheet} sheet */
function cellsAbove({ cursor, rows, readings }) {
  /** @type {Set<string>} */
  const cells = new Set();
  const own = readings.findLastIndex(({ kind }, line) => line < cursor.line && kind.startsWith("scenario"));
  let inBackground = false;
  for (const [line, { kind }] of readings.slice(0, cursor.line).entries()) {
    if (kind === "background" || kind.startsWith("scenario")) inBackground = kind === "background";
    if (inBackground || line > own) for (const cell of rows[line].review?.lent ?? []) cells.add(cell);
  }
  return [...cells].map((cell) => [`session.${cell}`, "A cell of a lent row"]);
}

/** Returns the values that complete the reference at the cursor. @param {import("./sheet.js").Sheet} sheet @returns {Offer[]} */
function valuesAt(sheet) {
  const { line, column } = sheet.cursor, text = sheet.rows[line]?.text ?? "";
  const begun = text.slice(0, column).match(/\$\{([\p{L}\p{N}_.+-]*)$/u);
  if (!begun) return [];
  const from = column - begun[0].length, to = column + (text.slice(column).match(/^[\p{L}\p{N}_.+-]*\}/u)?.[0].length ?? 0);
  return [...cellsAbove(sheet), ...freshValues].filter(([name]) => name.includes(begun[1])).map(([name, about]) => ({ text: `\${${name}}`, from, to, about }));
}

/** Returns the names of the composite step that complete the <name> at the cursor. @param {import("./sheet.js").Sheet} sheet @returns {Offer[]} */
function namesAt({ cursor: { line, column }, rows, readings, dialect }) {
  const text = rows[line]?.text ?? "", begun = dialect.steps && text.slice(0, column).match(/(?<!\\)<([\p{L}\p{N} _.-]*)$/u);
  if (!begun) return [];
  const from = column - begun[0].length, to = column + (text.slice(column).match(/^[\p{L}\p{N} _.-]*>/u)?.[0].length ?? 0);
  const { heading, names } = compositeAround(readings, line), marks = heading.endsWith(":") && !text.slice(0, from).trim() ? ["table", "doc string"] : [];
  const known = ["step", "row", "text"].includes(readings[line].kind) ? names : marks;
  return known.filter((name) => name.startsWith(begun[1])).map((name) => ({ text: `<${name}>`, from, to }));
}

/** Returns the waits on the calendar that complete the start of a step. @param {string} typed @param {number} from @param {any} [calendar] @returns {Offer[]} */
function waitsAt(typed, from, calendar) {
  const [, opener, begun] = typed.match(/^(at |(?:after|within) \d+ )(\S*)$/i) ?? [];
  if (!calendar || !opener) return [];
  const two = (number = 0) => String(number).padStart(2, "0");
  const moments = Object.entries(calendar.moments ?? {}).map(([name, at]) => [name, `${two(at.hour)}:${two(at.minute)} ${at.zone ?? calendar.zone ?? ""} on the next working day`]);
  const endings = /\d/.test(opener) ? [[opener.endsWith(" 1 ") ? "working day" : "working days", "On the environment's calendar"]] : moments;
  return endings.filter(([words]) => words.startsWith(begun.toLowerCase())).map(([words, about]) => ({ text: `${opener}${words} `, from, to: from + typed.length, about }));
}

/** @param {string} text */
const wordsOf = (text) => text.toLowerCase().match(/[\p{L}\p{M}]+/gu) ?? [];

/** Returns how well a step goes with the words that were typed, or 0. A word that it lacks may be a value. @param {any} step @param {string[]} typed */
function fit(step, typed) {
  /** @param {string[]} words @param {string} word */
  const has = (words, word) => words.some((other) => other.startsWith(word));
  const own = typed.filter((word) => has(step.words, word)).length, related = typed.filter((word) => !has(step.words, word) && has(step.about, word)).length;
  if (2 * (own + related) < typed.length) return 0;
  return 1 + 4 * own + related + (step.words.join(" ").startsWith(typed.join(" ")) ? 2 : 0) - (step.deprecated ? 0.9 : 0);
}

/** Puts values that were typed already into the places that they stand for. @param {string} template @param {string} typed */
function withValues(template, typed) {
  const parts = template.split(/(\{[^{}]*\})/);
  for (let n = parts.length - 2; n > 0; n -= 2) {
    const shape = parts.slice(0, n + 1).map((part, i) => (i % 2 ? (template.includes(`"${part}"`) ? '([^"]*)' : "(\\S+)") : part.replace(/[^\p{L}\d ]/gu, (c) => (/[\\^$.*+?()[\]{}|/]/.test(c) ? `\\${c}` : c))));
    const found = typed.match(new RegExp(`^${shape.join("")}(.*)$`, "iu"));
    const rest = found?.at(-1) ?? "";
    if (found && (n > 1 || parts[0] || rest.trim()) && parts[n + 1].toLowerCase().startsWith(rest.toLowerCase().slice(0, parts[n + 1].length))) {
      return parts.map((part, i) => (i % 2 && i <= n ? found[(i + 1) / 2] : part)).join("");
    }
  }
  return template;
}

export class Completion {
  /** @param {import("./sheet.js").Sheet} sheet @param {() => string} environment */
  constructor(sheet, environment) {
    this.sheet = sheet;
    this.environment = environment;
    this.list = find("#completions");
    /** @type {any[]} */
    this.teams = [];
    /** @type {any[]} */
    this.steps = [];
    /** @type {Offer[]} */
    this.offers = [];
    /** @type {any} */
    this.calendar = undefined;
    this.chosen = 0;
    this.loaded = 0;
    /** Set while there is nothing to offer, which the catalog on its way may change. @type {{asked: boolean} | undefined} */
    this.unanswered = undefined;
    sheet.area.addEventListener("input", (/** @type {any} */ event) => {
      const { line, column } = sheet.cursor, text = sheet.rows[line]?.text ?? "";
      const typing = event.inputType === "insertText" && event.data?.length === 1 && (column === text.length || valuesAt(sheet).length > 0 || namesAt(sheet).length > 0);
      if (typing || (this.open && event.inputType === "deleteContentBackward")) this.show(false);
      else this.close();
    });
    for (const type of ["blur", "click"]) sheet.area.addEventListener(type, () => this.close());
  }

  get open() { return !this.list.hidden; }

  /** With no catalog it offers only keywords. The review says why. */
  async load() {
    this.loaded = Date.now();
    const pages = await callAll("CatalogService/ListSteps", { project, environment: this.environment() }).catch(() => []);
    const teams = pages.flatMap((page) => page.listing.teams ?? []);
    this.calendar = pages[0]?.calendar;
    this.teams = [...new Map(teams.map((team) => [team.name, team])).values()].filter((team) => team.name !== ownTeam);
    this.steps = teams.flatMap((team) => team.steps ?? []).filter((step) => !step.fault)
      .map((step) => ({ ...step, words: wordsOf(step.template.replace(/\{[^{}]*\}/g, " ")), about: wordsOf(`${step.team} ${step.description ?? ""}`) }));
    if (this.open || this.unanswered) this.show(this.unanswered?.asked ?? this.chosen >= 0);
  }

  /** Returns the steps that go best with a text. @param {string} typed @param {string} [bracket] the [team] in front of it */
  search(typed, bracket = "") {
    const words = wordsOf(typed.replace(/<[^<>]*>/g, " ")), team = bracket.replace(/[[\] ]/g, "").toLowerCase(), chosen = this.steps.filter((step) => step.team === team);
    return (chosen.length ? chosen : this.steps).map((step) => ({ step, fit: fit(step, words) })).filter((offer) => offer.fit).sort((a, b) => b.fit - a.fit).slice(0, mostOffers).map(({ step }) => step);
  }

  /** @param {boolean} asked @returns {Offer[]} */
  gather(asked) {
    const { line, column } = this.sheet.cursor, reading = this.sheet.readings[line], { kind, indent } = reading, { text } = this.sheet.rows[line];
    const names = namesAt(this.sheet);
    if (names.length) return names;
    const values = ["step", "row", "text"].includes(kind) ? valuesAt(this.sheet) : [];
    if (values.length) return values;
    if (kind === "step") {
      const from = sentenceStart(reading), typed = text.slice(from, Math.max(from, column));
      const offers = this.search(typed, reading.team).map((step) => ({ text: withValues(step.template, typed), from, team: step.team, step, about: step.deprecated ? `Deprecated. ${step.replacement ?? ""}` : step.description }));
      const start = indent.length + (reading.keyword?.length ?? 0), waits = waitsAt(text.slice(start, column), start, this.calendar);
      return !asked && offers.some((offer) => offer.text === typed.trimEnd()) ? [] : [...waits, ...offers].slice(0, mostOffers);
    }
    const typed = text.slice(indent.length, column).toLowerCase();
    if (!(kind === "description" || (kind === "empty" && asked))) return [];
    const words = this.sheet.dialect.starts.map(({ word }) => word.replace(/:$/, ": ")).filter((word) => word.toLowerCase().startsWith(typed));
    return [...new Set(words)].reverse().slice(0, mostOffers).map((word) => ({ text: word, from: indent.length }));
  }

  /** Until somebody has asked or picked, Enter still starts a new line: a step that no team has yet can be typed too. @param {boolean} asked */
  show(asked) {
    if (Date.now() - this.loaded > freshFor) this.load();
    this.offers = this.gather(asked);
    if (!this.offers.length) this.close();
    this.unanswered = this.offers.length ? undefined : { asked };
    if (this.unanswered) return;
    fill(this.list, this.offers.map((offer, i) => Object.assign(make("div", make("span", offer.text), offer.team && make("span.chip", offer.team), offer.about && make("span.soft", offer.about)), {
      id: `offer-${i}`, role: "option",
      onmousedown: (/** @type {Event} */ event) => {
        event.preventDefault();
        this.accept(offer);
      },
    })));
    this.list.hidden = false;
    const row = this.sheet.rows[this.sheet.cursor.line].views[1], start = (row.children[2] ?? row).getBoundingClientRect(), frame = this.sheet.root.getBoundingClientRect();
    this.list.style.top = `${row.getBoundingClientRect().bottom - frame.top + 2}px`;
    this.list.style.left = `clamp(0px, ${start.left - frame.left - 14}px, 100% - 40rem)`;
    this.list.scrollIntoView({ block: "nearest" });
    this.choose(asked ? 0 : -1);
  }

  /** @param {number} position */
  choose(position) {
    this.chosen = position;
    for (const [i, option] of [...this.list.children].entries()) option.ariaSelected = String(i === position);
    if (position < 0) this.sheet.area.removeAttribute("aria-activedescendant");
    else this.sheet.area.setAttribute("aria-activedescendant", `offer-${position}`);
  }

  close() {
    this.list.hidden = true;
    this.unanswered = undefined;
    this.choose(-1);
  }

  /** @param {Offer} offer */
  accept({ text, from, to, step }) {
    if (to !== undefined) {
      const begin = this.sheet.startOf(this.sheet.cursor.line);
      this.sheet.replace(begin + from, begin + to, text);
      this.close();
      return;
    }
    const { line } = this.sheet.cursor, start = this.sheet.startOf(line), inner = `\n${this.sheet.readings[line].indent}  `;
    const below = this.sheet.readings[line + 1]?.kind, trailing = step?.table && below !== "row" ? `${inner}|  |  |` : step?.docString && below !== "text" ? `${inner}"""${inner}"""` : "";
    this.sheet.replace(start + from, start + this.sheet.rows[line].text.length, text + trailing);
    this.sheet.goTo(line);
    if (step) nextBlank(this.sheet, from);
    else if (this.sheet.readings[line].kind === "step") this.show(false);
  }

  /** Returns whether the list has used a key. @param {string} key */
  press(key) {
    const n = this.offers.length;
    if (!this.open) return false;
    if (key === "ArrowDown" || key === "ArrowUp") this.choose(key === "ArrowDown" ? (this.chosen + 1) % n : (Math.max(this.chosen, 0) + n - 1) % n);
    else if (key === "Tab" || (key === "Enter" && this.chosen >= 0)) this.accept(this.offers[Math.max(this.chosen, 0)]);
    else if (key === "Escape") this.close();
    else {
      if (/^(Arrow|Home|End|Page)/.test(key)) this.close();
      return false;
    }
    return true;
  }
}
