// Shows times on the reader's own clock.
import { findAll } from "./dom.js";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];

/** @param {Date} date */
function distance(date) {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 1.5 * size) ?? ["second", 1];
  return relative.format(Math.round(seconds / size), unit);
}

/** @param {Date} date @param {Intl.DateTimeFormatOptions} options */
const format = (date, options) => date.toLocaleString(navigator.language.startsWith("en") ? undefined : "en-GB", { hourCycle: "h23", ...options });

/** @param {Date} date @param {string} [timeZone] */
export const inFull = (date, timeZone) => format(date, { weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short", timeZone });

/** @type {Record<string, (date: Date) => string>} */
export const written = {
  day: (date) => format(date, { dateStyle: "medium" }),
  clock: (date) => format(date, { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 }),
  ago(date) {
    const age = Date.now() - date.getTime();
    return age < 90e3 ? "just now" : age < 7 * 86400e3 ? distance(date) : `on ${written.day(date)}`;
  },
  until(date) {
    const left = date.getTime() - Date.now(), today = date.toDateString() === new Date().toDateString();
    const at = format(date, today ? { timeStyle: left < 600e3 ? "medium" : "short" } : { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
    return left > 0 ? `${at} (${distance(date)})` : at;
  },
};

/** @param {ParentNode} root @param {string} [which] */
export function localise(root, which = "time[data-as]") {
  for (const time of findAll(which, root)) {
    const date = new Date(time.dateTime), text = written[time.dataset.as](date);
    if (time.textContent !== text) time.textContent = text;
    time.title ||= inFull(date);
  }
}
