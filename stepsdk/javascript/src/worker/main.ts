// A worker process. It loads the team's project, and runs one scenario at a time for the host.

import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import type { Arguments } from "../arguments.js";
import type { FromWorker, ToWorker } from "../exchange.js";
import { StartError } from "../messages.js";
import { EditedFiles } from "./edited.js";
import { publish } from "./manifest.js";
import { captureOutput } from "./output.js";
import { loadProject } from "./project.js";
import { Runner } from "./runner.js";

// The team's code may replace process.exit. It must not find process.send, or it would take the host for its own parent.
const exit = process.exit.bind(process);
const sendToHost = process.send?.bind(process);
process.send = undefined;

// The project must not take the host's process id for an argument of its own.
const host = Number(process.argv.pop());

// Stacks and the catalog then show the lines of TypeScript sources, whatever has compiled them.
process.setSourceMapsEnabled(true);

let runner: Runner | undefined;

function send(message: FromWorker): void {
  sendToHost?.(message, undefined, undefined, () => {});
}

async function load(args: Arguments, workerId: number, publishedFiles?: string[]): Promise<void> {
  try {
    const project = await loadProject(args, workerId);
    const published = publish(project, args);
    const ownFiles = published.loaded.manifest.ownSuite?.files.map(({ sha256 }) => sha256);
    const edited = new EditedFiles(project, publishedFiles ?? ownFiles ?? []);
    const loaded = new Runner(project, published, edited, args.attributes, send);
    captureOutput((text) => loaded.keepOutput(text));
    process.on("uncaughtException", (error) => loaded.blame(error, "an uncaught exception"));
    process.on("unhandledRejection", (error) => loaded.blame(error, "an unhandled rejection"));
    runner = loaded;
    send({ type: "loaded", project: published.loaded });
  } catch (error) {
    const reason = error instanceof StartError ? error.message : `loading the project failed: ${inspect(error)}`;
    send({ type: "refused", reason });
  }
}

process.on("message", (message: ToWorker) => {
  switch (message.type) {
    case "load":
      void load(message.args, message.workerId, message.publishedFiles);
      break;
    case "run":
      void runner?.run(message.job, message.request, message.traceparent);
      break;
    case "stop":
      runner?.stop(message.job);
      break;
    case "exit":
      exit(0);
  }
});

new Worker(new URL("./watchdog.js", import.meta.url), { workerData: host, execArgv: [], env: {} });
