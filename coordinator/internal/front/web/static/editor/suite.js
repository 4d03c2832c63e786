// A model's tests, and which of them covers what.
import { button, count, fill, find, findAll, icon, link, make } from "../dom.js";
import { attempt } from "../notices.js";
import { noteOf, shown } from "./notes.js";

/** @param {string} scope @param {...any} children */
const heading = (scope, ...children) => Object.assign(make("th", ...children), { scope });

export class Suite {
  /** @param {import("./sheet.js").Sheet} sheet @param {import("./trial.js").Trial} trial @param {(line: number) => Promise<void>} run */
  constructor(sheet, trial, run) {
    this.sheet = sheet;
    this.trial = trial;
    this.run = run;
    /** @type {any} */
    this.suite = undefined;
    // The text that the suite is of.
    this.text = "";
    const keep = find("#keep");
    if (keep) keep.onclick = () => attempt(keep, async () => this.keep());
    sheet.addEventListener("change", () => this.mark());
  }

  /** While a text has errors, the last suite stays, and says that it is out of date. @param {string} text @param {any} [suite] */
  show(text, suite) {
    const changed = suite && JSON.stringify(suite) !== JSON.stringify(this.suite);
    this.refused = suite ? undefined : text;
    if (suite) Object.assign(this, { text, suite });
    if (changed) this.draw();
    this.mark();
  }

  mark() {
    const stale = !this.suite || this.text !== this.sheet.text, { summary, size = 0, tests = [] } = this.suite ?? {};
    const current = size > tests.length ? `${summary} Shown here: the first ${count(tests.length, "test")}. “stepmesh generate” gives all.` : summary;
    find("#summary").textContent = !stale ? current : this.refused === this.sheet.text ? "The suite follows when the problems are mended." : "Generating…";
    for (const part of findAll("#suite .scroll, #coverage")) part.hidden = !this.suite;
    for (const part of findAll("#suite, #coverage")) part.classList.toggle("stale", stale);
    for (const control of findAll("#suite button, #coverage button")) control.disabled = stale;
    this.showResults();
  }

  draw() {
    const { categories, inputs, tests, coverage } = this.suite, kindOf = (/** @type {number} */ column) => (column === inputs ? "result" : "");
    fill(find("#suite table"),
      make("thead", make("tr", heading("col", "Test"), heading("col", "Trial"), categories.map((/** @type {string} */ name, /** @type {number} */ i) => Object.assign(heading("col", name), { className: kindOf(i) })))),
      make("tbody", tests.map((/** @type {any} */ test, /** @type {number} */ i) => Object.assign(make("tr",
        heading("row", `${i + 1} `, test.writtenLine && make("span.chip", "kept")),
        make("td", !this.sheet.area.readOnly && !test.unfilled && this.runButton(test, i + 1), make("span.outcome")),
        test.choices.map((/** @type {string} */ choice, /** @type {number} */ column) => make(`td.${kindOf(column)}`, choice === "?" ? shown(noteOf("undefined", "to be filled in"), "span") : choice)),
      ), { id: `L${test.line}` }))));
    const numbers = tests.map((/** @type {any} */ _, /** @type {number} */ i) => i + 1);
    fill(find("#coverage table"),
      make("thead", make("tr", heading("col", "Covered by test"), numbers.map((/** @type {number} */ n) => heading("col", String(n))))),
      make("tbody", coverage.map((/** @type {any} */ { of, line, tests: covering }) => {
        const has = new Set(covering);
        return make("tr", heading("row", button(of, () => this.sheet.goTo(line - 1), "quiet")), numbers.map((/** @type {number} */ n) => make("td", has.has(n) && "●")));
      })));
  }

  /** @param {any} test @param {number} number */
  runButton(test, number) {
    const element = button(icon("play"), () => attempt(element, () => this.run(test.line)), "quiet");
    element.ariaLabel = element.title = `Run test ${number}`;
    return element;
  }

  showResults() {
    const results = new Map(this.trial.text === this.text ? [...this.trial.scenarios.values()].map((s) => [`L${s.line}`, s]) : []);
    for (const cell of findAll("#suite .outcome")) {
      const result = results.get(cell.closest("tr").id), drawn = result ? result.state + result.address : "";
      if (cell.dataset.drawn !== drawn) fill(cell, result && link(shown(noteOf(result.state), "span"), result.address));
      cell.dataset.drawn = drawn;
    }
  }

  /** A run names a test by its line in the generated Gherkin. @param {number} line */
  point(line) {
    find(`#suite #L${line}`)?.classList.add("current");
    find(`#suite #L${line}`)?.scrollIntoView({ block: "center" });
  }

  /** Writes the suite under "Tests:", in place of the rows that are there. */
  keep() {
    if (!this.suite.section) throw new Error("Some rows or columns would be lost, or the suite is too large. Mend the problems under “Tests:”, or use “stepmesh generate --format tests”.");
    const { lines, readings } = this.sheet, [title, ...rows] = this.suite.section.trimEnd().split("\n");
    const start = readings.findIndex(({ kind }, i) => kind === "section" && /^\s*tests/i.test(lines[i]));
    if (start < 0) {
      this.sheet.rewrite(`${this.sheet.text.trimEnd()}\n\n${[title, ...rows].join("\n")}\n`);
      return this.sheet.goTo(this.sheet.rows.length - 2);
    }
    const next = readings.findIndex(({ kind }, i) => i > start && !["row", "comment", "empty"].includes(kind));
    const rest = lines.filter((_, i) => i > start && (readings[i].kind !== "row" || (next >= 0 && i > next)));
    this.sheet.rewrite([...lines.slice(0, start + 1), ...rows, ...rest].join("\n"));
    this.sheet.goTo(start + rows.length);
  }
}
