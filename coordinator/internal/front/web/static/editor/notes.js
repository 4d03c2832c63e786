// What stands beside each line, and the list of problems.
import { button, fill, find, icon, make } from "../dom.js";
import { written } from "../times.js";

/**
 * @typedef {import("./sheet.js").Sheet} Sheet
 * @typedef {import("./sheet.js").Row} Row
 * @typedef {{tone: string, mark?: string, text: string}} Note
 */

/** @type {Record<string, string[]>} */
const looks = {
  passed: ["good", "check"], running: ["busy", "spin"], waiting: ["wait", "clock"], skipped: ["none", "dash"], "not run": ["none", "dash"],
  undefined: ["doubt", "question"], pending: ["doubt", "question"], cancelled: ["doubt", "stop"], warning: ["doubt", "alert"], suggestion: ["none", "alert"],
  held: ["bad", "clock"], continued: ["doubt", "again"],
};

/** @param {string} state @param {string} [text] @returns {Note} */
export function noteOf(state, text = wordsFor(state)) {
  const [tone, mark] = looks[state] ?? ["bad", "cross"];
  return { tone, mark, text };
}

/** @param {string} state */
export const wordsFor = (state) => (state === "continued" ? "passed, continued after a failure" : state);

/** @param {Note} note @param {string} [tag] */
export const shown = ({ tone, mark, text }, tag = "p") => make(`${tag}.${tone}`, mark && icon(mark), ` ${text}`);

/** @param {any} review */
const teamsOf = (review) => [...new Set(review?.owners?.map((/** @type {any} */ owner) => owner.team))].join(", ");

/** @param {any} review @returns {Note | undefined} */
function troubleOf(review) {
  const [first] = review?.findings ?? [];
  if (first?.kind === "undefined") return noteOf("undefined", review.owedBy ? `owed by ${review.owedBy}` : "undefined");
  if (first?.kind === "ambiguous") return noteOf("ambiguous");
  if (review?.offline) return noteOf("offline", `${teamsOf(review)} is offline`);
  return first && noteOf(first.severity, first.message.replace(/;[^;]*:$/, ""));
}

/** Of the scenarios that share a line, the one that most needs a look. @param {Row} row */
export function resultOf(row) {
  const rank = (/** @type {any} */ result) => ["skipped", "passed", "continued", "running", "waiting"].indexOf(result.state) >>> 0;
  return [...(row.results?.values() ?? [])].sort((a, b) => rank(b) - rank(a))[0];
}

/** @param {Date} end */
const untilInBrief = (end) => `until ${written.until(end).replace(/ \(in .*(hours|days)\)/, "")}`;

/** @param {any} result @param {string} teams */
function resultNote(result, teams) {
  const words = result.state === "waiting" ? `${result.trying ? "trying " : ""}${result.limit ?? untilInBrief(result.due)}` : [teams, result.state === "passed" ? !result.cutBy && result.took : wordsFor(result.state), result.cutBy && "wait cut short"].filter(Boolean).join(" · ");
  return noteOf(result.state, words);
}

/** @param {Sheet} sheet */
export function showMargin(sheet) {
  for (const row of sheet.rows) {
    const trouble = troubleOf(row.review), result = resultOf(row), teams = teamsOf(row.review);
    const { tone, mark, text } = (result && result.state !== "undefined" && !(trouble && result.state === "skipped") && resultNote(result, teams)) || trouble || { tone: "none", text: [teams, row.review?.until && untilInBrief(new Date(row.review.until))].filter(Boolean).join(" · ") };
    const [, painted, margin] = row.views;
    if (painted.dataset.trouble !== (trouble?.tone ?? "")) painted.dataset.trouble = trouble?.tone ?? "";
    if (margin.title === text && margin.dataset.mark === String(mark)) continue;
    Object.assign(margin, { title: text, className: `${tone} ${margin.classList.contains("current") ? "current" : ""}` }).dataset.mark = mark;
    fill(margin, mark && icon(mark), make("span", text));
  }
}

const mostProblems = 50;

/** @param {Sheet} sheet @param {string | undefined} problem why no step could be looked up @param {any[]} generated the reviews of lines that a model's Gherkin adds */
export function showProblems(sheet, problem, generated) {
  const added = generated.flatMap((review) => review.findings?.slice(0, 1) ?? []).map(({ severity, message, advice }) =>
    make("li", make("div.padded", shown(noteOf(severity, `Generated: ${message.replace(/;[^;]*:$/, "")}`)), advice && make("p.soft", advice))));
  const troubled = sheet.rows.map((row, line) => ({ row, line, note: troubleOf(row.review) })).filter(({ note }) => note);
  const items = troubled.slice(0, mostProblems).map(({ row, line, note }) =>
    make("li", button(shown({ .../** @type {Note} */ (note), text: `Line ${line + 1}: ${note?.text}` }, "span"), () => sheet.goTo(sheet.rows.indexOf(row)))));
  const remark = problem ?? (troubled.length > mostProblems ? `And ${troubled.length - mostProblems} more.` : !troubled.length && !added.length && "None.");
  fill(find("#problems ul"), items, added, remark && make("li", make("p.padded.soft", remark)));
}
