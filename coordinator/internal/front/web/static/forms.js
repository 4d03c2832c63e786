// A form with data-call sends its fields to that method of the API. Its other data attributes:
// request (JSON that the fields go over), once (add an idempotency key), question, detail and yes (ask first),
// then (where to go, with {paths} into the answer), done (what to say), and on-change (send at each change).
import { call } from "./api.js";
import { find, findAll, on, settled } from "./dom.js";
import { navigate, refresh } from "./live.js";
import { ask, attempt, go, tell } from "./notices.js";

/** @param {any} answer @param {string} path */
const valueAt = (answer, path) => path.split(".").reduce((value, name) => value?.[name], answer);

/** @param {HTMLInputElement} field */
function fieldValue(field) {
  if ("json" in field.dataset) return JSON.parse(field.value);
  return field.type === "date" ? new Date(`${field.value}T23:59:59.999`).toISOString() : field.value;
}

/** @type {WeakMap<Element, string>} */
let keys = new WeakMap();
// The back button may show a page again as it was left, and a click there asks for another run.
addEventListener("pageshow", () => {
  keys = new WeakMap();
});

/** Returns the same key until the page is left, so a second click, or a try after a lost answer, starts no second run. @param {Element} form */
export function idempotencyKey(form) {
  if (!keys.has(form)) keys.set(form, crypto.randomUUID());
  return keys.get(form);
}

/** @param {HTMLFormElement} form */
async function send(form) {
  const { call: method = "", request = "{}", once, question, detail = "", yes = "", then, done } = form.dataset;
  const fields = { ...JSON.parse(request), ...Object.fromEntries(findAll("[name]", form).map((field) => [field.name, fieldValue(field)])) };
  if (question && !(await ask(question, detail, yes))) return;
  const answer = await call(method, once === undefined ? fields : { ...fields, idempotencyKey: idempotencyKey(form) });
  if (then) return go(then.replace(/\{(.+?)\}/g, (_, path) => valueAt(answer, path)), answer.warnings);
  form.closest("dialog")?.close();
  await refresh();
  form.reset();
  for (const output of findAll("output[data-from]", form)) {
    output.value = valueAt(answer, output.dataset.from);
    output.closest("[data-answer]").hidden = false;
  }
  if (done) tell(done);
}

on("submit", "form[data-call]", (form, event) => {
  event.preventDefault();
  attempt(form, () => send(form));
});
on("change", "form[data-on-change]", (form) => form.requestSubmit());

function filter() {
  const fields = [...new FormData(find("form[data-filter]"))].filter(([, value]) => value);
  navigate(location.pathname + (fields.length ? `?${new URLSearchParams(/** @type {string[][]} */ (fields))}` : ""), true);
}
on("input", "form[data-filter]", settled(150, filter));
on("submit", "form[data-filter]", (_, event) => {
  event.preventDefault();
  filter();
});
