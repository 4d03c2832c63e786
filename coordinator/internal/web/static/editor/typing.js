// What Enter and Tab do in the text.
import { blanks } from "./gherkin.js";
import { aligned, bars } from "./tables.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */

/** @param {Sheet} sheet */
export const alignTables = (sheet) => sheet.rewrite(aligned(sheet.lines, sheet.readings).join("\n"));

/** Indents as the line before, and further after a heading. @param {Sheet} sheet */
export function newLine(sheet) {
  const { line, column } = sheet.cursor, { kind, indent, keyword } = sheet.readings[line];
  const deeper = keyword && kind !== "step" && column >= sheet.rows[line].text.length;
  sheet.replace(sheet.area.selectionStart, sheet.area.selectionEnd, `\n${indent.slice(0, column)}${deeper ? "  " : ""}`);
}

/** Selects the next place to fill in on the line, if there is one. @param {Sheet} sheet @param {number} [from] */
export function nextBlank(sheet, from = sheet.cursor.column) {
  const { line } = sheet.cursor, found = sheet.readings[line].kind === "step" && [...sheet.rows[line].text.matchAll(blanks)].find(({ index }) => index >= from);
  if (found) sheet.goTo(line, found.index, found.index + found[0].length);
  return Boolean(found);
}

/** Aligns the tables, and selects the next cell, if there is one. @param {Sheet} sheet */
export function nextCell(sheet) {
  let { line, column } = sheet.cursor;
  if (sheet.readings[line].kind !== "row") return false;
  let cell = bars(sheet.rows[line].text).filter((at) => at < column).length;
  alignTables(sheet);
  if (cell >= bars(sheet.rows[line].text).length - 1) [line, cell] = [line + 1, 0];
  if (sheet.readings[line]?.kind !== "row") return false;
  const { text } = sheet.rows[line], [from, to] = bars(text).slice(cell);
  sheet.goTo(line, from + 2, from + 2 + text.slice(from + 1, to).trim().length);
  return true;
}
