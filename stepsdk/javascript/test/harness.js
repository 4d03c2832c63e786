// Runs the real commands, in a project of the test's own. .ci/javascript says where they are.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { Outcome } from "../dist/generated/stepmesh/step/v1/result_pb.js";
import { Refusal, StepService } from "../dist/generated/stepmesh/step/v1/service_pb.js";

export const sdk = path.dirname(import.meta.dirname);
// It has the packed host, and the cucumber-js under test.
export const modules = process.env.STEPMESH_TEST_MODULES;
export const cucumberMajor = Number.parseInt(
  JSON.parse(fs.readFileSync(path.join(modules, "@cucumber/cucumber/package.json"))).version,
  10,
);
// Only a test that is about to fail waits this long.
const patience = 120_000;

const imports = `
  const assert = require("node:assert/strict");
  const fs = require("node:fs");
  const { setTimeout: sleep } = require("node:timers/promises");
  const cucumber = require("@cucumber/cucumber");
  const { Given, Before, After, BeforeAll, AfterAll, BeforeStep, AfterStep } = cucumber;
  const note = (line) => fs.appendFileSync("notes", line + "\\n");
  const until = async (file) => { while (!fs.existsSync(file)) await sleep(10); };
`.replaceAll("\n", " ");

export async function eventually(condition) {
  const deadline = Date.now() + patience;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, `it never happened: ${condition}`);
    await sleep(20);
  }
}

export function isAlive(pid) {
  try {
    return !/^State:\s+Z/m.test(fs.readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

export class Project {
  #processes = [];

  /** `steps` is CommonJS that finds cucumber-js's functions, assert, fs, sleep, note and until in scope. */
  constructor(t, steps, files = {}) {
    this.t = t;
    this.folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "stepmesh-js-")));
    fs.symlinkSync(modules, this.path("node_modules"));
    const inherited = Object.entries(process.env).filter(([name]) => !/^(STEPMESH|CONSUL|OTEL|NODE)_/.test(name));
    this.env = {
      ...Object.fromEntries(inherited),
      PATH: [path.join(modules, ".bin"), process.env.PATH].join(path.delimiter),
      XDG_CONFIG_HOME: this.path("config"),
    };
    if (steps) {
      this.write("features/steps.js", imports + steps);
    }
    for (const [name, text] of Object.entries(files)) {
      this.write(name, text);
    }
    t.after(() => this.#remove());
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, text = "") {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), typeof text === "string" || Buffer.isBuffer(text) ? text : JSON.stringify(text));
  }

  read(name) {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), "utf8") : "";
  }

  /** Returns the lines that the steps have written with note. */
  notes() {
    return this.read("notes").split("\n").slice(0, -1);
  }

  start([command, ...args], env = {}) {
    const child = spawn(command, args, { cwd: this.folder, env: { ...this.env, ...env }, detached: true });
    const started = { child, stdout: "", output: "", ended: once(child, "close") };
    child.stdout.on("data", (text) => {
      started.stdout += text;
      started.output += text;
    });
    child.stderr.on("data", (text) => {
      started.output += text;
    });
    this.#processes.push(started);
    return started;
  }

  async run(command, { status = 0, env } = {}) {
    const started = this.start(command, env);
    await eventually(() => started.child.exitCode !== null || started.child.signalCode !== null);
    await started.ended;
    assert.equal(started.child.exitCode, status, started.output);
    return started;
  }

  async manifest(...args) {
    const { stdout, output } = await this.run(["stepmesh-cucumber-js", "web", "--manifest", ...args]);
    return { ...JSON.parse(stdout), output };
  }

  /** Returns why the host does not start. */
  async refusal(args = [], env = {}) {
    return (await this.run(["stepmesh-cucumber-js", "web", ...args], { status: 1, env })).output;
  }

  async serve(args = [], env = {}, team = "web") {
    const file = `address-${this.#processes.length}`;
    const started = this.start(["stepmesh-cucumber-js", team, ...args], { STEPMESH_ADDRESS_FILE: file, ...env });
    await eventually(() => this.read(file).endsWith("\n") || started.child.exitCode !== null);
    assert.equal(started.child.exitCode, null, started.output);
    return new Host(this.t, started, this.read(file).trim());
  }

  /** Runs the features under Stepmesh, and returns each scenario's steps and hooks as in Cucumber JSON. */
  async results(host, args = [], status = 0) {
    await this.run(["stepmesh", "run", "--team", host.address, "--format", "json:out.json", ...args], { status });
    return this.scenariosIn("out.json");
  }

  scenariosIn(file) {
    const scenarios = JSON.parse(this.read(file)).flatMap(({ elements }) => elements);
    return Object.fromEntries(scenarios.map((s) => [s.name, [...(s.before ?? []), ...s.steps, ...(s.after ?? [])]]));
  }

  async #remove() {
    for (const { child } of this.#processes) {
      child.kill("SIGKILL");
    }
    await Promise.all(this.#processes.map(({ ended }) => ended));
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A running host, and a bare client of it. */
class Host {
  constructor(t, started, address) {
    this.process = started;
    this.address = address;
    const baseUrl = `http://${address.replace("tls://", "")}`;
    const sessionManager = new Http2SessionManager(baseUrl);
    this.client = createClient(
      StepService,
      createGrpcTransport({ baseUrl, sessionManager, defaultTimeoutMs: patience }),
    );
    t.after(() => sessionManager.abort());
  }

  /** Asks for a hook by its name, or for a step whose pattern has no parameter. */
  async request(what, { scenario = "one", runId = "", failed = false, ...fields } = {}) {
    const { manifest, startupId, ticket } = await this.client.describe({});
    const hook = manifest.hooks.find(({ name }) => name === what);
    return {
      execution: { id: randomUUID(), startupId, ticket },
      definitionId: (hook ?? manifest.patterns.find(({ source }) => source === what)).id,
      scenario: { id: scenario, runId, failed },
      step: hook ? undefined : { text: what },
      timeout: { seconds: 60n },
      ...fields,
    };
  }

  /** Returns the result, with the name of its outcome or of the refusal as its status. */
  async send(request) {
    const { answer } = await this.client.execute(request);
    await this.client.release({ executionIds: [request.execution.id] });
    if (answer.case === "refusal") {
      return { status: Refusal[answer.value] };
    }
    const log = answer.value.evidence?.attachments.map(({ body }) => body.value);
    return { ...answer.value, status: Outcome[answer.value.outcome], log, execution: request.execution };
  }

  async execute(what, fields) {
    return this.send(await this.request(what, fields));
  }

  async passes(what, fields) {
    const result = await this.execute(what, fields);
    assert.equal(result.status, "PASSED", result.message);
    return result;
  }

  begin(scenario = "one", fields = {}) {
    return this.passes("a new World", { scenario, ...fields });
  }

  end(scenario = "one") {
    return this.passes("the World's end", { scenario });
  }

  async isRunning(execution) {
    return (await this.client.inspect({ execution })).running;
  }

  /** Sends a request, and returns once the host has it. The answer is in `answer`. */
  async submit(what, fields) {
    const request = await this.request(what, fields);
    const answer = this.send(request);
    answer.catch(() => {});
    await eventually(async () => (await this.client.describe({})).ticket > request.execution.ticket);
    return { execution: request.execution, answer };
  }
}

export function sessionOf(values) {
  return Object.fromEntries(Object.entries(values).map(([key, json]) => [key, { json }]));
}

export function changesOf({ changes }) {
  return Object.fromEntries(Object.entries(changes).map(([key, { json }]) => [key, json]));
}
