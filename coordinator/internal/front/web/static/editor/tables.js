// Lines up the cells of tables.

const wide = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\uFF01-\uFF60]/u, letters = new Intl.Segmenter();

/** @param {string} text */
const width = (text) => [...letters.segment(text)].reduce((sum, { segment }) => sum + (wide.test(segment) ? 2 : 1), 0);

/** Returns the comment after a row's last bar, with a space in front, or "". @param {string} line */
const commentOf = (line) => line.slice((bars(line).at(-1) ?? 0) + 1).trim().match(/^#(?![\da-f]+$).*/i)?.[0].replace(/^/, " ") ?? "";

/** A last cell with no bar after it gets one. @param {string} line */
const cellsOf = (line) => [...(commentOf(line) ? line.slice(0, (bars(line).at(-1) ?? 0) + 1) : line).trim().slice(1).matchAll(/((?:\\.?|[^|\\])*)\||(.+)/g)].map(([, cell, open]) => (cell ?? open).trim());

/** @param {string[]} lines @param {import("./gherkin.js").Reading[]} readings @returns {string[]} */
export function aligned(lines, readings) {
  const result = [...lines];
  for (let first = 0; first < lines.length; first++) {
    /** @type {Map<number, string[]>} */
    const rows = new Map();
    // Comments and empty lines do not end a table.
    for (; readings[first]?.kind === "row" || (rows.size && ["comment", "empty"].includes(readings[first]?.kind)); first++) {
      if (readings[first].kind === "row") rows.set(first, cellsOf(lines[first]));
    }
    /** @type {number[]} */
    const widths = [];
    for (const cells of rows.values()) for (const [i, cell] of cells.entries()) widths[i] = Math.max(widths[i] ?? 0, width(cell));
    const [top] = rows.keys();
    for (const [at, cells] of rows) result[at] = `${readings[top].indent}|${cells.map((cell, i) => ` ${cell}${" ".repeat(widths[i] - width(cell))} |`).join("")}${commentOf(lines[at])}`;
  }
  return result;
}

/** Returns where each bar of a row is. @param {string} line */
export const bars = (line) => [...line.matchAll(/\\.|\|/g)].filter(([part]) => part === "|").map(({ index }) => index);
