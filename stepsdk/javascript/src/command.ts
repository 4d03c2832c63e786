#!/usr/bin/env node
// The stepmesh-cucumber-js command. This process never loads the team's code: only workers do.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { toJsonString } from "@bufbuild/protobuf";
import { type Arguments, readArguments, usage } from "./arguments.js";
import { ManifestSchema } from "./generated/stepmesh/step/v1/manifest_pb.js";
import { Server } from "./host/server.js";
import { Service } from "./host/service.js";
import { readSettings, type Settings } from "./host/settings.js";
import { StartError, say } from "./messages.js";
import { CucumberTeam } from "./pool/team.js";

async function run(args: Arguments): Promise<void> {
  if (args.manifest) {
    const team = await CucumberTeam.load(args);
    await team.close();
    const json = toJsonString(ManifestSchema, team.manifest, { prettySpaces: 2 });
    await new Promise((written) => process.stdout.write(`${json}\n`, written));
    return;
  }
  const settings = readSettings(process.env);
  await serve(await CucumberTeam.load(args), settings);
}

async function serve(team: CucumberTeam, settings: Settings): Promise<void> {
  const name = team.manifest.team;
  const service = new Service(team, settings.environment);
  const signalled = firstSignal();
  const server = new Server(service, settings);
  const address = await server.listen();
  say(`team ${name} serves ${team.manifest.patterns.length} patterns at ${address}`);
  if (settings.environment) {
    say(`\`stepmesh announce\` on that address registers it in environment ${settings.environment}`);
  }

  await signalled;
  const lingered = sleep(settings.linger);
  say(`team ${name} is draining`);
  await service.drain(settings.drain);
  if (settings.environment && service.known) {
    // Only this instance can tell a coordinator that a step which was committed to it never started.
    await lingered;
  }
  if (service.isRunningAny()) {
    // A coordinator takes a closed port to mean that no handler runs behind it, and gives their locks away.
    say("warning: a step that overran its timeout is still running, and ends with its worker");
    await team.close(settings.drain);
    return;
  }
  await server.close();
  await team.close();
}

/** With no listener left, a second signal ends the process at once. */
async function firstSignal(): Promise<void> {
  const heard = new AbortController();
  await Promise.race(["SIGINT", "SIGTERM"].map((name) => once(process, name, { signal: heard.signal })));
  heard.abort();
}

try {
  const args = readArguments(process.argv.slice(2));
  if (args.help) {
    console.log(usage);
  } else {
    await run(args);
  }
  process.exit(0);
} catch (error) {
  if (!(error instanceof StartError)) {
    throw error;
  }
  say(`stepmesh-cucumber-js: ${error.message}`);
  process.exit(1);
}
