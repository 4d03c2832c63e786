// Ends a worker whose host has died, since a coordinator takes the closed port to mean that no step runs any more.
// It has a thread of its own, as the team's code may be blocking the main one.

import { workerData as host } from "node:worker_threads";

function hostLives(): boolean {
  try {
    return process.ppid === host && process.kill(host, 0);
  } catch {
    return false;
  }
}

setInterval(() => {
  if (!hostLives()) {
    process.kill(process.platform === "win32" ? process.pid : -process.pid, "SIGKILL");
  }
}, 100);
