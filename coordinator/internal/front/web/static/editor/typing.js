// What Enter and Tab do in the text.
import { blanks } from "./gherkin.js";
import { aligned, bars } from "./tables.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */

/** @param {Sheet} sheet */
export const alignTables = (sheet) => sheet.rewrite(aligned(sheet.lines, sheet.readings).join("\n"));

/** The line of the value that was last selected to be filled in, and the text after it. @type {{line: number, rest: string} | undefined} */
let filling;

/** Indents as the line before, and further after a heading. @param {Sheet} sheet */
export function newLine(sheet) {
  // Straight after a value has been filled in, the rest of the step is not meant to move down.
  if (filling && filling.line === sheet.cursor.line && filling.rest === sheet.rows[filling.line].text.slice(sheet.cursor.column)) {
    if (nextBlank(sheet)) return;
    sheet.goTo(filling.line);
  }
  filling = undefined;
  const { line, column } = sheet.cursor, { kind, indent, keyword } = sheet.readings[line];
  const deeper = keyword && kind !== "step" && column >= sheet.rows[line].text.length;
  sheet.replace(sheet.area.selectionStart, sheet.area.selectionEnd, `\n${indent.slice(0, column)}${deeper ? "  " : ""}`);
}

/** Selects the next place to fill in on the line, if there is one. @param {Sheet} sheet @param {number} [from] */
export function nextBlank(sheet, from = sheet.cursor.column) {
  const { line } = sheet.cursor, found = sheet.readings[line].kind === "step" && [...sheet.rows[line].text.matchAll(blanks)].find(({ index }) => index >= from);
  if (!found) return false;
  sheet.goTo(line, found.index, found.index + found[0].length);
  filling = { line, rest: sheet.rows[line].text.slice(sheet.cursor.column) };
  return true;
}

/** Goes to the end of a step, unless the cursor is there. @param {Sheet} sheet */
export function endOfStep(sheet) {
  const { line, column } = sheet.cursor, moves = sheet.readings[line].kind === "step" && column < sheet.rows[line].text.length;
  if (moves) sheet.goTo(line);
  return moves;
}

/** Aligns the tables, and selects the next cell. After the last it adds one, or a row, unless that last is empty. @param {Sheet} sheet */
export function nextCell(sheet) {
  let { line, column } = sheet.cursor;
  if (sheet.readings[line].kind !== "row") return false;
  let cell = bars(sheet.rows[line].text).filter((at) => at < column).length;
  alignTables(sheet);
  const cells = (/** @type {number} */ at) => (sheet.readings[at]?.kind === "row" ? bars(sheet.rows[at].text).length - 1 : 0), own = cells(line);
  if (cell >= own) {
    const longer = !cells(line + 1) && (!cells(line - 1) || own < cells(line - 1)), end = sheet.startOf(line + 1) - 1;
    if (!cells(line + 1) && /\|\s*\|?$/.test(sheet.rows[line].text.slice(0, -1))) return false;
    if (!cells(line + 1)) sheet.replace(end, end, longer ? "  |" : `\n${sheet.readings[line].indent}|${"  |".repeat(own)}`);
    [line, cell] = longer ? [line, own] : [line + 1, 0];
    alignTables(sheet);
  }
  const { text } = sheet.rows[line], [from, to] = bars(text).slice(cell);
  sheet.goTo(line, from + 2, from + 2 + text.slice(from + 1, to).trim().length);
  return true;
}
