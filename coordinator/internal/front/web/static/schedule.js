// The part of a form that says when a definition runs.
import { call } from "./api.js";
import { fill, find, findAll, make, settled } from "./dom.js";
import { inFull } from "./times.js";

const days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** @param {any} form */
export function readSchedule({ elements: fields }) {
  const rules = { workingDays: fields.working.checked, overlap: fields.overlap.checked, paused: fields.paused.checked };
  switch (fields.kind.value) {
    case "every":
      return { ...rules, everyMinutes: Number(fields.minutes.value) };
    case "times":
      return { ...rules, times: fields.times.value.split(/[\s,]+/).filter(Boolean), timeZone: fields.zone.value, days: findAll("[name=day]:checked").map((box) => box.value) };
  }
}

let asked = 0;
/** @param {any} form */
async function preview(form) {
  const own = ++asked, schedule = readSchedule(form);
  if (!schedule || find("[data-for] input:invalid")) return fill(find("#preview"), "Give times such as 06:30, 18:00, or a whole number of minutes.");
  const request = { schedule, environment: form.elements.environment.value };
  const { description, times = [], problem } = await call("DefinitionService/PreviewSchedule", request).catch((error) => ({ description: error.message }));
  const list = make("ol", times.map((/** @type {string} */ time) => make("li", inFull(new Date(time), form.elements.kind.value === "times" ? form.elements.zone.value : undefined))));
  if (own === asked) fill(find("#preview"), make("b", description), times.length && [make("p", schedule.paused ? "Were it not paused, it would run next at:" : "The next three times:"), list], problem && make("p.bad", problem));
}

/** @param {any} form @param {{timeZone?: string, days?: string[]}} [schedule] */
export function showSchedule(form, schedule = {}) {
  const own = schedule.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  fill(form.elements.zone, [...new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort().map((zone) => new Option(zone, zone, zone === own, zone === own)));
  for (const day of days) {
    const checked = schedule.days?.some((given) => day.toLowerCase().startsWith(given.toLowerCase()));
    find("#days").append(make("label.check", Object.assign(make("input"), { type: "checkbox", name: "day", value: day.toLowerCase(), checked }), day.slice(0, 3)));
  }
  const previewSoon = settled(150, () => preview(form));
  const update = () => {
    for (const part of findAll("[data-for]")) part.hidden = part.disabled = !part.dataset.for.includes(form.elements.kind.value);
    previewSoon();
  };
  find("section", form).addEventListener("input", update);
  form.elements.environment.addEventListener("input", previewSoon);
  update();
}
