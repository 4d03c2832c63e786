// The panel about the line that the cursor is on.
import { address } from "../api.js";
import { button, fill, find, link, make } from "../dom.js";
import { inFull } from "../times.js";
import { attempt } from "../notices.js";
import { openDefinition, ownTeam } from "./definition.js";
import { sentenceStart } from "./gherkin.js";
import { noteOf, resultOf, shown, wordsFor } from "./notes.js";
import { nextBlank } from "./typing.js";
import { usesButton } from "./uses.js";

/**
 * @typedef {import("./sheet.js").Sheet} Sheet
 * @typedef {import("./completion.js").Completion} Completion
 */

/** @param {Sheet} sheet @param {number} line @param {string} text */
function reword(sheet, line, text) {
  const start = sheet.startOf(line), from = sentenceStart(sheet.readings[line]);
  sheet.replace(start + from, start + sheet.rows[line].text.length, text);
  nextBlank(sheet, from);
}

/** An assignment is a comment above the step, so it travels with the file. @param {Sheet} sheet @param {number} line @param {string} team */
function assign(sheet, line, team) {
  const above = /^\s*#\s*owed by\b/i.test(sheet.rows[line - 1].text) ? line - 1 : line;
  sheet.replace(sheet.startOf(above), sheet.startOf(line), team && `${sheet.readings[line].indent}# owed by: ${team}\n`);
  sheet.goTo(team ? above + 1 : above);
}

/** @param {Sheet} sheet @param {number} line @param {any[]} teams */
function assigning(sheet, line, teams) {
  const { owedBy = "" } = sheet.rows[line].review, select = make("select", new Option("No team yet", ""), teams.map(({ name }) => new Option(name, name, false, name === owedBy)));
  return [make("label", "Or ask a team for it", select), button("Assign", () => assign(sheet, line, select.value))];
}

/** @param {any} step @param {any[]} teams */
const describe = (step, teams) => make("div",
  make("p", step.team === ownTeam ? make("span.chip", step.team) : Object.assign(link(step.team, address("teams", step.team)), { className: "chip" }), " ", make("span.soft", teams.find(({ name }) => name === step.team)?.contact)),
  make("code.pattern", step.pattern), step.description && make("p", step.description));

/** @param {any} snippet */
const offer = ({ team, runner, code }) => make("details.snippet",
  make("summary", `${team ? `Team ${team}` : "A team"} can take the step with this ${runner} code`), Object.assign(make("pre", code), { tabIndex: 0 }));

/** @param {Sheet} sheet @param {any} step */
function jump(sheet, step) {
  const element = button("Go to its definition", () => attempt(element, () => openDefinition(sheet, step)));
  return Object.assign(element, { title: "Alt+Shift+D, or Ctrl and a click on the step" });
}

/** @param {Sheet} sheet @param {any} finding @param {Completion} completion */
function explain(sheet, finding, completion) {
  const { teams } = completion, owned = sheet.rows[sheet.cursor.line].review.owners ?? [];
  const { line } = sheet.cursor, patterns = finding.patterns ?? [], editable = !sheet.area.readOnly && sheet.readings[line].kind === "step";
  if (finding.kind !== "undefined") {
    const others = patterns.filter((/** @type {any} */ p) => !owned.some((/** @type {any} */ owner) => owner.place === p.place && owner.pattern === p.pattern));
    return [shown(noteOf(finding.severity, finding.message)), others.map((/** @type {any} */ p) => describe(p, teams)), finding.advice && make("p.soft", finding.advice)];
  }
  const near = [...new Map([...patterns, ...completion.search(sheet.readings[line].rest ?? "")].map((p) => [p.team + p.pattern, p])).values()].slice(0, 3);
  return [
    shown(noteOf("undefined", "No team has this step.")), finding.advice && make("p", finding.advice),
    editable && near.length && [make("b", "Did you mean"), ...near.map((p) => button([make("span.grow", p.template), make("span.chip", p.team)], () => reword(sheet, line, p.template)))],
    editable && assigning(sheet, line, teams),
    (finding.snippets ?? []).map(offer),
  ];
}

/** @param {Sheet} sheet @param {Completion} completion */
export function showLine(sheet, completion) {
  const { line } = sheet.cursor, row = sheet.rows[line], { owners = [], findings = [], wait, until, offline } = row.review ?? {}, result = resultOf(row);
  const parts = [
    result && [shown(noteOf(result.state, `In the trial: ${wordsFor(result.state)}${result.cutBy ? `, with its wait cut short by ${result.cutBy}` : ""}`)), result.message && make("pre", result.message), link("Open its evidence", result.address)],
    owners.map((/** @type {any} */ owner) => [describe(owner, completion.teams), owner.composite && jump(sheet, owner)]),
    wait && shown(noteOf("waiting", `It waits: ${wait}`)),
    until && make("p.soft", `If the scenario began now, the wait would end on ${inFull(new Date(until))}.`),
    offline && shown(noteOf("offline", "Its team is offline.")),
    findings.length && explain(sheet, findings[0], completion),
    sheet.readings[line].kind !== "step" && findings.slice(1).map((/** @type {any} */ finding) => shown(noteOf(finding.severity, finding.message))),
    sheet.readings[line].kind === "composite" && usesButton(sheet, line),
  ].flat(3).filter(Boolean);
  find("#inspector h2").textContent = `Line ${line + 1}`;
  fill(find("#inspector > div"), parts.length ? parts : make("p.soft", "Put the cursor on a step to see who owns it. After Given, When or Then, the teams' steps are offered as you type."));
}
