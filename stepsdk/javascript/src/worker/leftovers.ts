// What the team's code has left open. cucumber-js's process would wait for it, and fail if it threw.

import { setImmediate, setTimeout as sleep } from "node:timers/promises";

// The worker's own: its channel to the host, its output and its watchdog.
const permanent = new Set(["PipeWrap", "TTYWrap", "MessagePort"]);
const pause = 10;
// What never ends, such as an interval, must not hold up the run for ever.
const patience = 10_000;

export function hasLeftovers(): boolean {
  return process.getActiveResourcesInfo().some((kind) => !permanent.has(kind));
}

export async function awaitLeftovers(): Promise<void> {
  for (let waited = 0; waited < patience && hasLeftovers(); waited += pause) {
    await sleep(pause);
    await setImmediate();
  }
}
