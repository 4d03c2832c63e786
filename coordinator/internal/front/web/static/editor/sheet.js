// The text, its painted copy, its line numbers and its margin.
import { fill, find, make } from "../dom.js";
import { dialectOf, languageOf } from "./gherkin.js";

/**
 * A row stays the same object while lines around it come and go, so what is known of it stays with it.
 * @typedef {{text: string, painted: string, views: HTMLElement[], review?: any, results?: Map<number, any>}} Row
 */

/** Returns how many items two lists have in common at their start, and then at their end. @param {ArrayLike<string>} a @param {ArrayLike<string>} b */
function common(a, b) {
  const most = Math.min(a.length, b.length);
  let head = 0, tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** It sends "change" after each edit, and "move" when the cursor may be on another line. */
export class Sheet extends EventTarget {
  /** @param {HTMLElement} root @param {import("./gherkin.js").Dialect} dialect */
  constructor(root, dialect) {
    super();
    this.root = root;
    this.dialect = dialect;
    /** @type {HTMLTextAreaElement} */
    this.area = find("textarea", root);
    this.columns = [".gutter", ".painted", ".margin"].map((selector) => find(selector, root));
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row | undefined} */
    this.current = undefined;
    /** @type {import("./gherkin.js").Reading[]} */
    this.readings = [];
    this.area.addEventListener("input", (/** @type {any} */ { inputType }) => {
      // Undo selects what it brings back, and the next key would wipe out many lines.
      const { selectionStart: from, selectionEnd: to } = this.area;
      if (inputType.startsWith("history") && this.text.slice(from, to).includes("\n")) this.area.setSelectionRange(from, from);
      this.changed();
    });
    // The page scrolls, never the text area by itself, or its letters would leave their painted copies.
    this.area.addEventListener("scroll", () => this.area.scrollTo(0, 0));
    for (const type of ["keyup", "click", "focus"]) this.area.addEventListener(type, () => this.moved());
    document.addEventListener("selectionchange", () => this.moved());
    for (const column of [this.columns[0], this.columns[2]]) column.onclick = (/** @type {any} */ event) => this.goTo([...column.children].indexOf(event.target.closest("div")));
    this.paint();
  }

  get text() { return this.area.value; }
  get lines() { return this.rows.map((row) => row.text); }

  /** The cursor's line and column, from 0. */
  get cursor() {
    const before = this.text.slice(0, this.area.selectionEnd).split("\n");
    return { line: before.length - 1, column: before[before.length - 1].length };
  }

  /** @param {number} line */
  startOf(line) { return this.rows.slice(0, line).reduce((sum, row) => sum + row.text.length + 1, 0); }

  /** Puts the cursor at the end of a line, or selects a part of it. @param {number} line @param {number} [from] @param {number} [to] */
  goTo(line, from = this.rows[line]?.text.length, to = from) {
    if (!this.rows[line]) return;
    this.area.focus({ preventScroll: true });
    this.area.setSelectionRange(this.startOf(line) + from, this.startOf(line) + to);
    this.rows[line].views[0].scrollIntoView({ block: "nearest" });
    this.moved();
  }

  /** Edits as if it were typed. No other way leaves the browser's undo working. @param {number} from @param {number} to @param {string} text */
  replace(from, to, text) {
    if (from === to && !text) return;
    this.area.focus({ preventScroll: true });
    this.area.setSelectionRange(from, to);
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  /** Changes as little as it can, and keeps the cursor on its line. @param {string} text */
  rewrite(text) {
    const { line, column } = this.cursor, before = this.text.split(/(?<=\n)/), after = text.split(/(?<=\n)/), [head, tail] = common(before, after);
    const from = before.slice(0, head).join("").length;
    this.replace(from, from + before.slice(head, before.length - tail).join("").length, after.slice(head, after.length - tail).join(""));
    const at = Math.min(line, this.rows.length - 1);
    this.goTo(at, Math.min(column, this.rows[at].text.length));
  }

  changed() {
    this.paint();
    this.dispatchEvent(new Event("change"));
    this.moved();
    dialectOf(languageOf(this.text), this.dialect.steps).then((dialect) => {
      if (dialect === this.dialect || this.dialect.fixed) return;
      this.dialect = dialect;
      this.paint();
    });
  }

  moved() {
    const row = this.rows[this.cursor.line];
    if (row === this.current) return;
    for (const view of this.current?.views ?? []) view.classList.remove("current");
    for (const view of row?.views ?? []) view.classList.add("current");
    this.current = row;
    this.dispatchEvent(new Event("move"));
  }

  paint() {
    const lines = this.text.split("\n"), [head, tail] = common(this.lines, lines), kept = this.rows.slice(this.rows.length - tail);
    const gone = this.rows.slice(head, this.rows.length - tail);
    /** @type {Row[]} */
    const added = lines.slice(head, lines.length - tail).map((text, i) => ({ text, painted: "", views: this.columns.map(() => make("div")), review: gone[i]?.review }));
    for (const view of gone.flatMap((row) => row.views)) view.remove();
    for (const row of added) for (const [i, view] of row.views.entries()) this.columns[i].insertBefore(view, kept[0]?.views[i] ?? null);
    this.rows = [...this.rows.slice(0, head), ...added, ...kept];
    this.readings = this.dialect.read(lines, this.rows.map((row) => row.review));
    this.readings.forEach(({ kind, indent, pieces, keyword, wait }, i) => {
      const row = this.rows[i];
      if (row.painted === kind + keyword + wait) return;
      row.painted = kind + keyword + wait;
      fill(row.views[1], make("span.indent", indent), pieces.map(([name, text]) => text && make(`span.${name}`, text)));
    });
  }
}
