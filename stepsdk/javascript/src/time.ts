// Time limits.

// Imported by name, as a team's fake timers replace the global ones.
import { clearTimeout, setTimeout } from "node:timers";

/** How long the team's code has to return once its time is up, in milliseconds. */
export const grace = 3000;

/** Node runs a timer at once if it is set further ahead than this. */
export const longestTimer = 2 ** 31 - 1;

/** Resolves to undefined if the promise has not settled in time. */
export async function within<T>(milliseconds: number, promise: Promise<T>): Promise<T | undefined> {
  if (milliseconds > longestTimer) {
    return promise;
  }
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), milliseconds);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
