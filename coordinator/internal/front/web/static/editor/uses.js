// Lists where a composite step is used.
import { address, call, project } from "../api.js";
import { button, find, link, make } from "../dom.js";
import { attempt } from "../notices.js";
import { ownTeam } from "./definition.js";

const mostPlaces = 30;

/** @param {string} place FILE:LINE */
const linkTo = (place) => link(place, `${address("projects", project, "files", place.replace(/:\d+$/, ""))}#L${place.match(/\d+$/)}`);

/** Returns a button that gives way to the list, as finding it takes every file. @param {import("./sheet.js").Sheet} sheet @param {number} line that of the heading */
export function usesButton(sheet, line) {
  const element = button("Where is it used?", () => attempt(element, async () => {
    const { path } = sheet.root.dataset, selection = { paths: ["."], files: [{ path, text: sheet.text }] };
    const { ownership } = await call("CatalogService/GetOwners", { project, environment: find("#environment").value, selection });
    const step = ownership.teams?.find((/** @type {any} */ team) => team.name === ownTeam)?.steps?.find((/** @type {any} */ other) => other.place === `${path}:${line + 1}`);
    if (!step) throw new Error("Mend the problems of this file first.");
    const places = [...(step.use?.scenarios ?? []), ...(step.use?.composites ?? []).map((/** @type {any} */ user) => user.place)];
    const list = make("div", make("b", places.length ? "It is used in" : "Nothing uses it yet."), places.slice(0, mostPlaces).map((place) => make("p", linkTo(place))),
      places.length > mostPlaces && make("p.soft", `And ${places.length - mostPlaces} more.`));
    element.replaceWith(Object.assign(list, { tabIndex: -1 }));
    list.focus();
  }));
  return element;
}
