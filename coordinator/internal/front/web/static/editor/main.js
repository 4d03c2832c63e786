// Wires the editor together.
import { call, project } from "../api.js";
import { find, settled } from "../dom.js";
import { attempt } from "../notices.js";
import { Completion } from "./completion.js";
import { compositeAt, openDefinition } from "./definition.js";
import { Extraction } from "./extraction.js";
import { dialectOf, languageOf, scenarioAt } from "./gherkin.js";
import { showLine } from "./inspector.js";
import { ModelDialect } from "./model.js";
import { showMargin, showProblems } from "./notes.js";
import { Saving } from "./saving.js";
import { Sheet } from "./sheet.js";
import { Suite } from "./suite.js";
import { Trial } from "./trial.js";
import { alignTables, endOfStep, newLine, nextBlank, nextCell } from "./typing.js";

const root = find("#editor"), { path, revision } = root.dataset, environment = () => find("#environment").value;
const sheet = new Sheet(root, find("#suite") ? new ModelDialect(await dialectOf("en"), /\.pict$/i.test(path)) : await dialectOf(languageOf(find("textarea", root).value), /\.steps$/i.test(path)));
const completion = new Completion(sheet, environment), saving = new Saving(sheet, path, Number(revision)), trial = new Trial(sheet, path, redraw);
const extraction = find("#extraction") ? new Extraction(sheet, saving, environment) : undefined;
const suite = find("#suite") ? new Suite(sheet, trial, (line) => trial.start(environment(), [line])) : undefined;

function redraw() {
  showMargin(sheet);
  suite?.showResults();
  if (!find("#inspector:focus-within")) showLine(sheet, completion);
}

let asked = 0;
async function review() {
  const own = ++asked, { rows, text } = sheet;
  const { lines = [], problem, failed, suite: tests } = await call("CatalogService/ReviewFile", { project, environment: environment(), file: { path, text } })
    .catch((error) => ({ problem: error.message, failed: true }));
  if (own !== asked) return;
  // A text that cannot be read has no steps, so what was known of them stays until it is mended.
  const unread = failed || (lines.length && lines.every((/** @type {any} */ line) => line.findings?.[0].kind === "gherkin"));
  for (const [i, row] of rows.entries()) if (!unread || row.review?.findings?.[0].kind === "gherkin" || sheet.readings[i]?.kind !== "step") delete row.review;
  const generated = lines.filter((/** @type {any} */ line) => tests && line.number > rows.length);
  for (const line of lines.filter((/** @type {any} */ other) => !generated.includes(other))) {
    const row = rows[Math.min(Math.max(line.number ?? 1, 1), rows.length) - 1];
    row.review = { ...line, text: row.text.trimStart() };
  }
  sheet.paint();
  showProblems(sheet, problem, generated);
  suite?.show(text, tests);
  redraw();
  if (!problem && !completion.loaded) completion.load().then(redraw);
}

/** @type {Record<string, () => any>} */
const commands = {
  save: () => saving.save(),
  align: () => alignTables(sheet),
  extract: () => extraction?.open(),
  run: () => trial.start(environment(), []),
  "run-one"() {
    const line = scenarioAt(sheet.readings, sheet.cursor.line);
    if (!line) throw new Error("Put the cursor in the scenario that you want to run.");
    return trial.start(environment(), [line]);
  },
};

/** @param {KeyboardEvent} event */
function commandOf({ code, key, ctrlKey, metaKey, shiftKey, altKey }) {
  if ((ctrlKey || metaKey) && !altKey) return key === "Enter" ? (shiftKey ? "run-one" : "run") : key.toLowerCase() === "s" ? "save" : "";
  return (altKey && shiftKey && { KeyF: "align", KeyC: "extract" }[code]) || "";
}

/** @param {boolean} asked by a key, which deserves an answer on any line */
const jump = (asked) => attempt(root, async () => {
  // The line may have been typed a moment ago.
  await review();
  const step = compositeAt(sheet);
  if (step) return openDefinition(sheet, step);
  if (asked) throw new Error("Put the cursor on a line that uses a composite step.");
});
sheet.area.addEventListener("click", ({ ctrlKey, metaKey }) => (ctrlKey || metaKey) && jump(false));
sheet.area.addEventListener("keydown", (event) => {
  if (!event.altKey || !event.shiftKey || event.code !== "KeyD") return;
  event.preventDefault();
  jump(true);
});

/** Returns whether the editor has used a key. Tab leaves the text unless it has somewhere to go in it. @param {KeyboardEvent} event */
function press({ key, ctrlKey, metaKey, shiftKey, altKey, isComposing }) {
  if (ctrlKey && key === " ") completion.show(true);
  else if (isComposing || ctrlKey || metaKey || altKey || shiftKey) return false;
  else if (completion.press(key)) return true;
  else if (key === "Enter") newLine(sheet);
  else return key === "Tab" && (nextBlank(sheet) || endOfStep(sheet) || nextCell(sheet));
  return true;
}

if (!sheet.area.readOnly) {
  // Not every kind of file has every button.
  for (const [name, command] of Object.entries(commands)) find(`#${name}`)?.addEventListener("click", () => attempt(find(`#${name}`), async () => command()));
  document.addEventListener("keydown", (event) => {
    if (!commandOf(event)) return;
    event.preventDefault();
    if (!event.repeat && !find("dialog[open]")) find(`#${commandOf(event)}`)?.click();
  });
  sheet.area.addEventListener("keydown", (event) => press(event) && event.preventDefault());
  saving.recover();
  trial.resume();
}

const reviewSoon = settled(250, review);
sheet.addEventListener("change", () => {
  showMargin(sheet);
  reviewSoon();
});
sheet.addEventListener("move", () => showLine(sheet, completion));
// A save may have changed the project's composite steps.
saving.onstored = () => {
  completion.loaded = 0;
};
find("#environment").onchange = () => {
  completion.loaded = 0;
  review();
};
setInterval(() => trial.going && showMargin(sheet), 1000);
// Teams come and go while nobody types.
setInterval(() => document.hidden || find("#problems:focus-within") || review(), 15e3);
const linked = Number(location.hash.match(/^#L(\d+)$/)?.[1]);
sheet.goTo(linked - 1);
await review();
suite?.point(linked);
root.dataset.ready = "";
