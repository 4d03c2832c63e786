// Text that is not saved, as this browser keeps it.
import { project, user } from "./api.js";

/** Each page adds an ending of its own, so two tabs on one file cannot overwrite each other's draft. @param {string} path */
export const draftPrefix = (path) => `draft ${JSON.stringify([user, project, path])} `;

/** Newest first. @param {string} path @returns {{key: string, text: string, base: number, time: number}[]} */
export const draftsOf = (path) => Object.keys(localStorage).filter((key) => key.startsWith(draftPrefix(path)))
  .map((key) => ({ ...JSON.parse(localStorage[key]), key })).sort((a, b) => b.time - a.time);

/**
 * Takes the drafts of a file to where it has been moved. One of an older revision is left with no base, so that saving it shows both texts.
 * @param {{path: string, number: number}} from the last revision at the old path @param {{path: string, number: number}} to the first at the new one
 */
export function moveDrafts(from, to) {
  for (const { key, ...draft } of draftsOf(from.path)) {
    localStorage.setItem(draftPrefix(to.path) + crypto.randomUUID(), JSON.stringify({ ...draft, base: draft.base === from.number ? to.number : 0 }));
    localStorage.removeItem(key);
  }
}
