// Tells and asks.
import { button, find, findAll, make } from "./dom.js";

/** Good news goes away by itself. @param {string} text @param {string} [tone] @returns {HTMLElement} */
export function tell(text, tone = "good") {
  const notice = make(`div.notice.${tone}`, make("span.grow", text));
  if (tone === "good") setTimeout(() => notice.remove(), 5000);
  else notice.append(button("Close", () => notice.remove()));
  find("#notices").append(notice);
  return notice;
}

/** Goes to another page, and shows warnings there. @param {string} to @param {string[]} [warnings] */
export function go(to, warnings = []) {
  sessionStorage.warnings = JSON.stringify(warnings.slice(0, 5));
  location.assign(to);
}

export function tellWarnings() {
  for (const warning of JSON.parse(sessionStorage.warnings ?? "[]")) tell(warning, "doubt");
  delete sessionStorage.warnings;
}

/** @param {string} question @param {string} detail @param {string} yes @returns {Promise<boolean>} */
export function ask(question, detail, yes) {
  const dialog = find("#question");
  find("h2", dialog).textContent = question;
  find("p", dialog).textContent = detail;
  find(".danger", dialog).textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** Does the work of a form or button, one at a time, and shows why it failed. @param {HTMLElement} element @param {() => Promise<any>} work */
export async function attempt(element, work) {
  if (element.getAttribute("aria-busy")) return;
  const problem = find("[data-problem]", element);
  element.setAttribute("aria-busy", "true");
  try {
    if (problem) problem.hidden = true;
    for (const stale of findAll("#notices .bad")) stale.remove();
    await work();
  } catch (error) {
    const text = /** @type {Error} */ (error).message;
    if (problem) Object.assign(problem, { textContent: text, hidden: false });
    else tell(text, "bad");
  } finally {
    element.removeAttribute("aria-busy");
  }
}
