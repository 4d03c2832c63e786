// Choosing what to run: now, or as a run definition.
import { address, call, project } from "./api.js";
import { count, fill, find, findAll, make, on, settled } from "./dom.js";
import { idempotencyKey } from "./forms.js";
import { attempt, go } from "./notices.js";
import { readSchedule, showSchedule } from "./schedule.js";

const form = find("#choice"), fields = form.elements, keeping = Boolean(fields.title);
/** What the form does not show of a definition stays as it is. */
const { name, revision, selection: chosen = {}, settings: given = {}, schedule } = JSON.parse(form.dataset.definition);

/** @param {HTMLInputElement} field */
const names = (field) => field.value.split(/[\s,]+/).filter(Boolean);

const selection = () => ({
  ...chosen, paths: findAll("[name=path]:checked").map((box) => box.value), tags: [fields.tags.value.trim()].filter(Boolean), mappings: names(fields.mappings),
  // A component's name may have a space in it.
  touching: fields.touching.value.split(",").map((/** @type {string} */ name) => name.trim()).filter(Boolean),
});

/** @param {string} line */
function parameter(line) {
  const [, key, value] = line.match(/^\s*([^=\s]+)\s*=\s*(.*?)\s*$/) ?? [];
  if (!key) throw new Error(`Write the parameter “${line.trim()}” as NAME=VALUE.`);
  return [key, { value }];
}

const settings = () => ({
  ...given,
  environment: fields.environment.value,
  parallel: fields.parallel.value || undefined,
  retry: fields.retry.value || undefined,
  hold: Number(fields.hold.value) ? `${Math.round(60 * fields.hold.value)}s` : undefined,
  onlyTeams: names(fields.teams),
  parameters: fields.parameters.value === fields.parameters.defaultValue ? given.parameters
    : Object.fromEntries(fields.parameters.value.split("\n").filter((/** @type {string} */ line) => line.trim()).map(parameter)),
});

/** Returns how an expression of the kind that the buttons write takes each tag. */
function tagsTaken() {
  /** @type {Map<string, string>} */
  const taken = new Map();
  for (const [, not, tag] of fields.tags.value.matchAll(/(not\s+)?(@(?:\\.|[^\s()])+)/g)) taken.set(tag, not ? "bad" : "good");
  return taken;
}

/** @param {HTMLButtonElement} chip */
const tagOf = (chip) => chip.value.replace(/[()\\]/g, "\\$&");

on("click", "#tags button", (chip) => {
  const taken = tagsTaken(), tag = tagOf(chip);
  if (taken.get(tag) === "bad") taken.delete(tag);
  else taken.set(tag, taken.has(tag) ? "bad" : "good");
  const [wanted, unwanted] = ["good", "bad"].map((way) => [...taken.keys()].filter((key) => taken.get(key) === way));
  const any = wanted.length > 1 && unwanted.length ? `(${wanted.join(" or ")})` : wanted.join(" or ");
  fields.tags.value = [any, ...unwanted.map((key) => `not ${key}`)].filter(Boolean).join(" and ");
  recount();
});

/** A longer list would stall the form. Each scenario's page has its reason too. */
const MAX_REASONS = 200;

/** @param {{ remarks: string[], scenarios?: { place: string, name?: string, reason: string }[] }} [touched] */
function showTouched(touched) {
  const { remarks = [], scenarios = [] } = touched ?? {};
  const lines = scenarios.slice(0, MAX_REASONS).map(({ place, name = "", reason }) => `${place} ${name}: ${reason}`);
  if (scenarios.length > MAX_REASONS) lines.push(`and ${scenarios.length - MAX_REASONS} more`);
  find("#touched").hidden = !touched;
  find("#touched summary").textContent = remarks.join(" ");
  fill(find("#touched ul"), lines.map((line) => make("li", line)));
}

let asked = 0;
async function recount() {
  const own = ++asked, picked = selection(), taken = tagsTaken();
  for (const chip of findAll("#tags button")) chip.className = `chip ${taken.get(tagOf(chip)) ?? ""}`;
  const request = { project, selection: picked, environment: fields.environment.value };
  const { scenarios = 0, problem = "", touched } = await call("RunService/PreviewSelection", request).catch((error) => ({ problem: error.message }));
  if (own !== asked) return;
  showTouched(touched);
  find("#start span").textContent = `${keeping ? "Save, with" : "Run"} ${count(scenarios, "scenario")}`;
  find("#start").disabled = !keeping && (!scenarios || Boolean(problem));
  Object.assign(find("[data-problem]"), { textContent: problem, hidden: !problem });
}

on("click", "#keep", (_, event) => {
  event.preventDefault();
  attempt(form, async () => {
    const { paths, tags, touching, mappings } = selection(), each = (/** @type {string} */ key, /** @type {string[]} */ values) => values.map((value) => [key, value]);
    go(`${address("projects", project, "schedule")}?${new URLSearchParams([...each("path", paths), ...each("tags", tags), ...each("touching", touching), ...each("mapping", mappings), ["settings", JSON.stringify(settings())]])}`);
  });
});

on("input", "#filter", (filter) => {
  for (const box of findAll("[name=path]")) box.parentElement.hidden = !box.checked && !box.value.toLowerCase().includes(filter.value.toLowerCase());
});
on("input", "[name=path], [name=tags], [name=touching], [name=environment], [name=mappings]", settled(150, recount));
// Enter in a field must not start steps that move money.
on("keydown", "#choice input", (_, event) => event.key === "Enter" && event.preventDefault());

on("submit", "#choice", (_, event) => {
  event.preventDefault();
  attempt(form, async () => {
    if (keeping) {
      await call("DefinitionService/SaveDefinition", {
        project, definition: { name: name ?? fields.title.value.trim(), revision, selection: selection(), settings: settings(), schedule: readSchedule(form) },
      });
      return go(address("projects", project, "schedules"));
    }
    const { summary, warnings } = await call("RunService/SubmitRun", { project, idempotencyKey: idempotencyKey(form), selection: selection(), settings: settings() });
    go(address("runs", summary.run.id), warnings);
  });
});

fields.tags.defaultValue = chosen.tags?.length > 1 ? chosen.tags.map((/** @type {string} */ expression) => `(${expression})`).join(" and ") : chosen.tags?.[0] ?? "";
fields.retry.defaultValue = given.retry ?? "";
fields.hold.defaultValue = given.hold ? Number.parseFloat(given.hold) / 60 : "";
fields.parameters.defaultValue = Object.entries(given.parameters ?? {}).map(([key, p]) => `${key}=${p.value ?? ""}`).join("\n");
fields.parameters.rows = Math.max(fields.parameters.rows, fields.parameters.value.split("\n").length);
if (keeping) showSchedule(form, schedule);
addEventListener("pageshow", recount);
