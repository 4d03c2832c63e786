import assert from "node:assert/strict";
import test from "node:test";
import { changesOf, eventually, isAlive, Project } from "./harness.js";

const steps = `
  cucumber.setDefaultTimeout(-1);
  let page = null;
  BeforeAll(() => note("BeforeAll"));
  AfterAll(() => note("AfterAll"));
  Before(({ testCaseStartedId }) => { page = testCaseStartedId; });
  After(({ result }) => { console.log(result.status); });
  Given("it looks", function () { this.stepmesh.session.set("seen", [page, process.pid]); });
  Given("it blocks", () => { note("blocking"); while (!fs.existsSync("gate")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10); });
  Given("it hangs", { timeout: 1 }, async function () { await until("gate"); console.log("late"); this.stepmesh.session.set("late", 1); });
  Given("it sleeps", function () { note("sleeping"); return this.stepmesh.sleep(600000); });
  Given("it exits", () => { console.log("last words"); process.exit(3); });
  Given("it forgets to await", () => { Promise.reject(new Error("forgotten")); });
  Given("it throws in a timer", (done) => { setTimeout(() => { try { assert.fail("in a timer"); } finally { done(); } }); });
  Given("it leaves a bomb", () => { until("gate").then(() => { console.log("token-1"); setImmediate(note, "gone off"); throw new Error("bomb"); }); });
  Given("it opens the gate", async () => { fs.writeFileSync("gate", ""); while (!fs.readFileSync("notes", "utf8").includes("gone off")) await sleep(10); });
`;

async function look(host, scenario) {
  const [page, pid] = JSON.parse(changesOf(await host.passes("it looks", { scenario })).seen);
  return { page, pid };
}

async function open(t, args = []) {
  const project = new Project(t, steps);
  const host = await project.serve(args);
  await host.begin();
  return { project, host };
}

test("each open scenario has a worker to itself, and the next one gets it again", async (t) => {
  const { project, host } = await open(t);
  await host.begin("two");
  await host.passes("Before", { scenario: "one" });
  await host.passes("Before", { scenario: "two" });
  const [one, two] = [await look(host, "one"), await look(host, "two")];
  assert.deepEqual([one.page, two.page], ["one", "two"]);

  await host.end("one");
  await host.begin("three");

  assert.equal((await look(host, "three")).pid, one.pid);
  assert.deepEqual(project.notes(), ["BeforeAll", "BeforeAll"]);
});

test("past the cap, scenarios begin in turn, and neither time out nor begin when cancelled", async (t) => {
  const { project, host } = await open(t, ["--workers", "1"]);
  const cancelled = await host.submit("a new World", { scenario: "cancelled" });
  const second = await host.submit("a new World", { scenario: "two", timeout: { nanos: 1 } });
  const third = await host.submit("a new World", { scenario: "three" });
  await host.client.cancel({ execution: cancelled.execution });
  assert.equal((await cancelled.answer).status, "CANCELLED");

  await host.end("one");
  assert.equal((await second.answer).status, "PASSED");
  assert.equal(await host.isRunning(third.execution), true);
  await host.end("two");

  assert.equal((await third.answer).status, "PASSED");
  assert.deepEqual(project.notes(), ["BeforeAll"]);
});

test("a run with more slots than workers passes", async (t) => {
  const scenarios = Array.from({ length: 8 }, (_, i) => `Scenario: ${i}\n Given it looks\n`).join("");
  const project = new Project(t, steps, { "features/a.feature": `Feature: a\n${scenarios}` });
  await project.results(await project.serve(["--workers", "2"]), ["--parallel", "8"]);
  assert.deepEqual(project.notes(), ["BeforeAll", "BeforeAll", "AfterAll", "AfterAll"]);
});

for (const workers of ["1", "2"]) {
  test(`scenarios that wait for one of ${workers} workers do not keep the slot from those that have them`, async (t) => {
    const scenarios = [1, 2, 3, 4]
      .map((i) => `Scenario: ${i}\n Given it works\n And after 1 second it works\n`)
      .join("");
    const works = `Given("it works", async () => { note("begins"); await sleep(100); note("ends"); });`;
    const project = new Project(t, works, { "features/a.feature": `Feature: a\n${scenarios}` });

    await project.results(await project.serve(["--workers", workers]), ["--parallel", "1"]);

    assert.deepEqual(project.notes(), Array(8).fill(["begins", "ends"]).flat());
  });
}

test("a blocked event loop holds up nothing else, and its step is followed past its timeout", async (t) => {
  const { project, host } = await open(t);
  const blocked = await host.submit("it blocks", { timeout: { seconds: 2n } });
  await eventually(() => project.notes().includes("blocking"));
  await host.begin("two");
  await look(host, "two");

  const { status, abandoned } = await blocked.answer;

  assert.deepEqual([status, abandoned, await host.isRunning(blocked.execution)], ["TIMED_OUT", true, true]);
  project.write("gate");
  await eventually(async () => !(await host.isRunning(blocked.execution)));
});

test("After hooks run beside a step that hangs, whose worker is then replaced", async (t) => {
  const { project, host } = await open(t, ["--workers", "1"]);
  const { pid } = await look(host, "one");
  const hung = await host.execute("it hangs");
  assert.deepEqual([hung.status, hung.abandoned], ["TIMED_OUT", true]);
  assert.deepEqual((await host.passes("After", { failed: true })).log, ["FAILED"]);
  assert.equal(await host.isRunning(hung.execution), true);

  await host.end();
  await host.begin("two");

  assert.deepEqual([isAlive(pid), await host.isRunning(hung.execution)], [false, false]);
  assert.deepEqual(project.notes(), ["BeforeAll", "AfterAll", "BeforeAll"]);
});

test("Cancel stops a step that listens", async (t) => {
  const { project, host } = await open(t);
  const { execution, answer } = await host.submit("it sleeps");
  await eventually(() => project.notes().includes("sleeping"));
  await host.client.cancel({ execution });
  assert.equal((await answer).status, "CANCELLED");
});

test("an error that nothing catches fails its step, and the worker goes on", async (t) => {
  const { host } = await open(t);
  const before = await look(host, "one");
  const rejected = await host.execute("it forgets to await");
  assert.deepEqual([rejected.status, rejected.message], ["FAILED", "an unhandled rejection: forgotten"]);
  const thrown = await host.execute("it throws in a timer");
  assert.deepEqual([thrown.status, thrown.message], ["FAILED", "an uncaught exception: in a timer"]);
  assert.deepEqual(await look(host, "one"), before);
});

for (const next of ["it looks", "After", "the World's end"]) {
  test(`an error between two steps fails what comes next: ${next}`, async (t) => {
    const { project, host } = await open(t);
    await host.passes("it leaves a bomb");
    project.write("gate");
    await eventually(() => project.notes().includes("gone off"));

    const result = await host.execute(next);

    assert.equal(result.status, "FAILED");
    assert.match(result.message, /an unhandled rejection: bomb/);
    assert.deepEqual(changesOf(result), {});
    assert.deepEqual(result.log, next === "After" ? ["FAILED"] : []);
  });
}

test("what an earlier scenario's code prints or throws is not shown with a later one", async (t) => {
  const { host } = await open(t);
  await host.passes("it leaves a bomb");
  await host.end();
  await host.begin("two");

  const { status, message, log } = await host.execute("it opens the gate", { scenario: "two" });

  assert.deepEqual([status, log], ["FAILED", []]);
  assert.match(message, /^an unhandled rejection in code that an earlier scenario/);
  await eventually(() => /token-1[\s\S]*bomb/.test(host.process.output));
});

test("a worker that dies leaves its step's outcome unknown, loses its scenario, and is replaced", async (t) => {
  const { host } = await open(t, ["--workers", "1"]);
  const { status, message, log } = await host.execute("it exits");
  assert.deepEqual([status, log], ["UNKNOWN", ["last words"]]);
  assert.match(message, /ended with code 3/);
  for (const next of ["it looks", "After", "the World's end"]) {
    assert.equal((await host.execute(next)).status, "STATE_LOST");
  }
  await host.begin("two");
});

test("a scenario that never began here has no steps, and nothing to clean up", async (t) => {
  const host = await new Project(t, steps).serve();
  assert.equal((await host.execute("it looks")).status, "STATE_LOST");
  assert.deepEqual((await host.passes("After")).log, []);
  await host.end();
});

test("After hooks hear of another team's failure", async (t) => {
  const { host } = await open(t);
  assert.deepEqual((await host.passes("After", { failed: true })).log, ["FAILED"]);
});

test("a failed BeforeAll fails its scenario, and the next one tries again in a new worker", async (t) => {
  const project = new Project(t, `${steps} BeforeAll(() => assert.ok(fs.existsSync("gate"), "no browser"));`);
  const host = await project.serve();
  const { status, message } = await host.execute("a new World");
  assert.deepEqual([status, message], ["FAILED", "BeforeAll failed: no browser"]);
  await host.end();
  project.write("gate");

  await host.begin("two");

  assert.deepEqual(project.notes(), ["BeforeAll", "AfterAll", "BeforeAll"]);
});

test("AfterAll can fail a run, and may exit", async (t) => {
  const afterAll = `AfterAll(() => (fs.existsSync("gate") ? process.exit(0) : assert.fail("money is missing")));`;
  const project = new Project(t, steps + afterAll, {
    "features/a.feature": "Feature: a\n Scenario: a\n  Given it looks\n",
  });
  const host = await project.serve();
  const { output } = await project.run(["stepmesh", "run", "--team", host.address], { status: 1 });
  assert.match(output, /money is missing/);
  project.write("gate");
  await project.results(host);
});

test("a worker that would load other steps than were published is not used", async (t) => {
  const { project, host } = await open(t);
  project.write("features/more.js", `require("@cucumber/cucumber").Before("@new", () => {});`);
  const { status, message } = await host.execute("a new World", { scenario: "two" });
  assert.equal(status, "FAILED");
  assert.match(message, /have changed since the service started/);
});

test("workers are numbered for a project that runs in parallel", async (t) => {
  const numbered = `BeforeAll(() => note(process.env.CUCUMBER_WORKER_ID + "/" + process.env.CUCUMBER_TOTAL_WORKERS));`;
  const project = new Project(t, `${numbered} Given("a", () => {});`, {
    "cucumber.json": { default: { parallel: 2 } },
  });
  const host = await project.serve();
  await host.begin("one");
  await host.begin("two");
  assert.deepEqual(project.notes(), ["0/2", "1/2"]);
});

for (const [where, code] of Object.entries({
  step: `Given("it pays", die);`,
  hook: `Given("it pays", () => {}); After(die);`,
})) {
  test(`a retry does not repeat a ${where} whose worker was killed`, async (t) => {
    const die = `const die = () => { note("charged"); process.kill(process.pid, "SIGKILL"); };`;
    const project = new Project(t, die + code, { "features/a.feature": "Feature: a\n Scenario: a\n  Given it pays\n" });
    const { address } = await project.serve();

    const { output } = await project.run(["stepmesh", "run", "--team", address, "--retry", "2"], { status: 1 });

    assert.match(output, /1 scenario \(1 outcome unknown\)/);
    assert.deepEqual(project.notes(), ["charged"]);
  });
}
