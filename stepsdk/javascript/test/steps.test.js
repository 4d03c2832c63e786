// What a step can do through Stepmesh.

import assert from "node:assert/strict";
import test from "node:test";
import { changesOf, Project, sessionOf } from "./harness.js";

async function open(t, steps, args = [], files = {}) {
  const host = await new Project(t, steps, files).serve(args);
  await host.begin();
  return host;
}

test("a 19-digit id keeps every digit, in the session and as an argument", async (t) => {
  const steps = `
    Given("an order", function () { this.id = 1234567890123456789n; });
    Given("order {int} is found", function (id) { note(id + " " + this.stepmesh.session.get("id")); });
    Given(/^order (\\d+) has (\\d+) items$/, (id, items) => note(id + " " + typeof items));`;
  const feature = [
    "Feature: a\n Scenario: a\n  Given an order",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a reference of Stepmesh's
    "And order ${session.id} is found",
    "And order 9007199254740993 has 2 items",
  ].join("\n");
  const project = new Project(t, steps, { "features/a.feature": feature });
  await project.results(await project.serve(["--share", "id"]));
  assert.deepEqual(project.notes(), ["1234567890123456789 1234567890123456789", "9007199254740993 number"]);
});

test("a step whose text cucumber-js would split another way is not run", async (t) => {
  const host = await open(t, `Given(/^(.+) pays (.+)$/, (a, b) => console.log(a, b));`);
  const step = { text: "A pays B pays C", arguments: ["A", "B pays C"].map((value) => ({ group: { value } })) };
  const { status, message, log } = await host.execute("^(.+) pays (.+)$", { step });
  assert.deepEqual([status, log], ["FAILED", []]);
  assert.match(message, /`A`, `B pays C`.* not run/);
});

test("output stays with its step, in order, while another scenario prints", async (t) => {
  const host = await open(
    t,
    `Given("it prints", { timeout: -1 }, async function () {
      const { who, other } = this.stepmesh.params;
      process.stdout.write(who + " ");
      fs.writeFileSync(who, "");
      await until(other);
      await new Promise((written) => process.stdout.write(Buffer.from("ünd\\n"), written));
      this.log("logged");
      console.error("\\x1b[31mred\\x1b[0m");
    });`,
  );
  await host.begin("two");
  const print = (who, other) =>
    host.passes("it prints", { scenario: who, parameters: { who: { value: who }, other: { value: other } } });

  const [one, two] = await Promise.all([print("one", "two"), print("two", "one")]);

  assert.deepEqual(
    [one.log, two.log],
    [
      ["one ünd", "logged", "red"],
      ["two ünd", "logged", "red"],
    ],
  );
});

test("masks reach later scenarios, and evidence and messages are cut to their limits", async (t) => {
  const host = await open(
    t,
    `Given("it signs in", function () { this.stepmesh.mask("hunter2"); });
    Given("it floods", function () {
      this.stepmesh.attach("trace.zip", "application/zip", Buffer.alloc(15 << 20));
      this.stepmesh.attach("video", "video/webm", Buffer.alloc(2 << 20));
      throw new Error("é".repeat(50000), { cause: new TypeError("deeper") });
    });`,
  );
  await host.passes("it signs in");
  await host.begin("two");

  const { masks, evidence, message, stack } = await host.execute("it floods", { scenario: "two" });

  assert.deepEqual(masks, ["hunter2"]);
  assert.deepEqual(
    evidence.attachments.map(({ fileName }) => fileName),
    ["trace.zip"],
  );
  assert.match(evidence.notes[0], /was left out/);
  assert.equal(message, `${"é".repeat(32768)}… (cut)`);
  assert.match(stack, /^features\/steps\.js:\d+ .*\ncaused by TypeError: deeper\n/);
});

test("a long message keeps its last lines, and a stack all of its causes", async (t) => {
  const host = await open(
    t,
    `Given("it floods", () => {
      const noise = "c2VjcmV0\\n".repeat(20000);
      const cause = new Error(noise, { cause: new AggregateError([new RangeError("no funds")]) });
      throw new Error(noise + "KeyError: 'size'", { cause });
    });`,
  );

  const { message, stack } = await host.execute("it floods");

  assert.ok(message.endsWith("… (cut)\nKeyError: 'size'"));
  assert.match(stack, /\ncaused by RangeError: no funds\n/);
});

test("the run's parameters are laid over the World's, and keep their types", async (t) => {
  const project = new Project(t, `Given("it looks", function () { console.log(JSON.stringify(this.parameters)); });`, {
    "cucumber.json": { default: { worldParameters: { url: "a", headless: true, slow: 1 } } },
  });
  const host = await project.serve();
  await host.begin("one", { parameters: { url: { value: "7" }, headless: { value: "false" }, more: { value: "x" } } });
  assert.deepEqual(JSON.parse((await host.passes("it looks")).log), { url: "7", headless: false, slow: 1, more: "x" });
  await host.end();
  const { message } = await host.execute("a new World", { scenario: "two", parameters: { headless: { value: "no" } } });
  assert.match(message, /parameter headless must be JSON of the type boolean/);
});

test("what a hook asks for and cannot have fails it", async (t) => {
  const host = await open(
    t,
    `Before(({ pickle }) => { pickle.steps.push({ text: "more" }); });
    After(({ result }) => { result.status = "FAILED"; });
    Given("a", () => {});`,
  );
  assert.match((await host.execute("Before")).message, /changed pickle\.steps/);
  await host.end();
  await host.begin("two");
  assert.match(
    (await host.execute("After", { scenario: "two" })).message,
    /changed result\.status from PASSED to FAILED/,
  );
});

test("a team's fake timers do not stop the worker", async (t) => {
  const host = await open(
    t,
    `Given("time stands still", { timeout: 1 }, function () {
      const timers = require("node:timers");
      for (const owner of [globalThis, timers, timers.promises]) owner.setTimeout = owner.setImmediate = () => new Promise(() => {});
      return require("node:events").once(this.stepmesh.stopping, "abort");
    });`,
  );
  const { status, abandoned } = await host.execute("time stands still");
  assert.deepEqual([status, abandoned], ["TIMED_OUT", false]);
});

test("OpenTelemetry's active span is the step's", async (t) => {
  const host = await open(
    t,
    `const { context, trace } = require("@opentelemetry/api");
    const { AsyncLocalStorageContextManager } = require("@opentelemetry/context-async-hooks");
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    Given("it calls", async () => { await sleep(1); console.log(trace.getActiveSpan().spanContext().spanId); });`,
  );
  const { log, evidence } = await host.passes("it calls");
  assert.deepEqual(log, [Buffer.from(evidence.spans[0].id).toString("hex")]);
});

const sharing = `
  cucumber.setWorldConstructor(class { order = null; basket = []; currency = "EUR"; });
  Given("it looks", function () { console.log(JSON.stringify([this.order, this.basket, this.currency])); });
  Given("it adds", function () { this.basket.push("shoes"); this.kept = this.basket; this.private = 1; });
  Given("it is the same basket", function () { assert.equal(this.basket, this.kept); });
  Given("it forgets", function () { delete this.currency; });
  Given("it renews", function () { this.order = 8; });
  Given("it keeps a map", function () { this.basket = [new Map()]; });
  After(() => {});
`;

test("--share carries the World's attributes to the session and back", async (t) => {
  const host = await new Project(t, sharing).serve(["--share", "order, basket", "--share=currency"]);
  const begun = await host.begin("one", { session: sessionOf({ currency: '"CHF"' }) });
  assert.deepEqual(changesOf(begun), { basket: "[]" });

  const session = sessionOf({ currency: '"CHF"', basket: "[]", order: "7" });
  const looked = await host.passes("it looks", { session });
  assert.deepEqual([looked.log, changesOf(looked), looked.reads], [['[7,[],"CHF"]'], {}, ["order"]]);
  assert.deepEqual(changesOf(await host.passes("it adds", { session })), { basket: '["shoes"]' });
  session.basket.json = '["shoes"]';
  await host.passes("it is the same basket", { session });
  assert.deepEqual(changesOf(await host.passes("it forgets", { session })), { currency: "" });

  const renewed = await host.passes("it renews", { session: { order: { json: "7", secret: true } } });
  assert.deepEqual([changesOf(renewed), renewed.changes.order.secret], [{ order: "8" }, true]);
});

test("a shared attribute that JSON cannot hold fails its step, and only that", async (t) => {
  const host = await open(t, sharing, ["--share", "basket"]);
  const { status, message } = await host.execute("it keeps a map", { session: sessionOf({ basket: "[]" }) });
  assert.equal(status, "FAILED");
  assert.match(message, /--share basket: this\.basket\[0] is an instance of Map, which JSON cannot hold/);
  await host.passes("After");
});
