// The conformance team of docs/protocol.md. Its workers share their counters and gates as files in the working folder.

import assert from "node:assert/strict";
import { appendFileSync, existsSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Given, setDefaultTimeout, world } from "@cucumber/cucumber";

setDefaultTimeout(30_000);

const echo = (value) => world.stepmesh.session.set("echo", value);
const count = (name) => appendFileSync(`counter-${name}`, "+");

async function countAndWait(name, signal) {
  count(name);
  while (!existsSync(`gate-${name}`)) {
    await sleep(10, undefined, { signal });
  }
}

Given("counter {word} goes up", count);
Given("counter {word} goes up and waits for its gate", (name) => countAndWait(name, world.stepmesh.stopping));
Given("counter {word} goes up and waits for its gate even when asked to stop", (name) => countAndWait(name));
Given("gate {word} opens", (name) => writeFileSync(`gate-${name}`, ""));
Given("counter {word} is read", (name) => echo(statSync(`counter-${name}`, { throwIfNoEntry: false })?.size ?? 0));
Given("the step echoes {int} and {string}", (number, text) => echo([number, text]));
Given("the step echoes its table", (table) => echo(table.raw()));
Given("the step echoes its text", (text) => echo(text));
Given("the step echoes its trace context", () => echo(world.stepmesh.traceHeaders.traceparent));
Given("the step logs parameter {word}", (name) => console.log(world.stepmesh.params[name]));
Given("the step fails with {string}", (text) => assert.fail(text));
Given("the step is pending", () => "pending");
Given("the scenario recalls its word", () => echo(world.word ?? ""));

Given("the step moves {word} to {word}", function (from, to) {
  const { session } = this.stepmesh;
  session.set(to, session.get(from));
  session.delete(from);
});

Given("the step keeps {string} secret", function (text) {
  this.stepmesh.session.setSecret("echo", text);
  console.log(text);
});

Given("the scenario remembers {word}", function (word) {
  this.word = word;
});
