// Goes from a step to the composite step that it uses.
import { address, call, project } from "../api.js";
import { fill, find, make } from "../dom.js";
import { go } from "../notices.js";
import { dialectOf, languageOf } from "./gherkin.js";

/** @typedef {import("./sheet.js").Sheet} Sheet */

/** What stands in the place of a team, for a project's own composite step. */
export const ownTeam = "this project";

/** @param {Sheet} sheet @param {any} step */
async function openOwn(sheet, step) {
  const [, path, line] = step.place.match(/^(.*):(\d+)$/);
  if (path !== sheet.root.dataset.path) return go(`${address("projects", project, "files", path)}#L${line}`);
  sheet.goTo(Number(line) - 1);
}

/** @param {any} step */
async function showPublished({ team, pattern }) {
  const { path, text, line } = await call("CatalogService/GetPublishedSteps", { environment: find("#environment").value, team, pattern });
  const dialog = find("#published"), readings = (await dialectOf(languageOf(text), true)).read(text.trimEnd().split("\n"));
  find("h2", dialog).textContent = path;
  find("p", dialog).textContent = `Team ${team} has published this file, and only that team can change it.`;
  const rows = readings.map(({ indent, pieces }, i) => make(i + 1 === line ? "div.current" : "div", indent, pieces.map(([name, part]) => part && make(`span.${name}`, part))));
  fill(find(".painted", dialog), rows);
  dialog.showModal();
  rows[line - 1].scrollIntoView({ block: "center" });
}

/** The page keeps a draft of the text that is left. @param {Sheet} sheet @param {any} step */
export const openDefinition = (sheet, step) => (step.team === ownTeam ? openOwn(sheet, step) : showPublished(step));

/** Returns the composite step that the cursor's line uses. @param {Sheet} sheet */
export const compositeAt = (sheet) => sheet.rows[sheet.cursor.line].review?.owners?.find((/** @type {any} */ owner) => owner.composite);
