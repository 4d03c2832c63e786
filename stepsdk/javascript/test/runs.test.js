import assert from "node:assert/strict";
import test from "node:test";
import { eventually, Project } from "./harness.js";

const steps = `
  let missing = false;
  AfterAll(() => { note("AfterAll"); assert.ok(!missing, "money is missing"); });
  Given("it works", () => {});
  Given("it loses money", () => { missing = true; });
  Given("it hangs", { timeout: 1 }, () => until("never"));
  Given("it exits", () => process.exit(0));
  Given("it meets the other", { timeout: -1 }, async () => {
    note("here");
    while (fs.readFileSync("notes", "utf8").split("here").length < 3) await sleep(10);
  });
`;

/** Runs a scenario of one step, whatever its outcome. */
async function play(host, runId, step) {
  await host.begin(runId, { runId });
  await host.execute(step, { scenario: runId, runId });
  await host.execute("the World's end", { scenario: runId, runId });
}

async function finish(host, runId) {
  const { status, message } = await host.execute("AfterAll", { runId });
  return [status, message];
}

const missing = ["FAILED", "money is missing"];
const passed = ["PASSED", ""];

test("AfterAll fails its own run while another has a scenario open, and again if asked again", async (t) => {
  const host = await new Project(t, steps).serve();
  await play(host, "a", "it loses money");
  await host.begin("open", { runId: "b" });

  assert.deepEqual(await finish(host, "a"), missing);
  assert.deepEqual(await finish(host, "a"), missing);

  await host.passes("it works", { scenario: "open", runId: "b" });
  await host.end("open");
  assert.deepEqual(await finish(host, "b"), passed);
});

test("a worker that makes room for another run keeps its verdict for its own", async (t) => {
  const project = new Project(t, steps);
  const host = await project.serve(["--workers", "1"]);
  await play(host, "a", "it loses money");
  await play(host, "b", "it works");
  assert.deepEqual(project.notes(), ["AfterAll"]);
  await play(host, "a", "it works");

  assert.deepEqual([await finish(host, "b"), await finish(host, "a")], [passed, missing]);
});

test("a worker that is retired for a step that hangs keeps its verdict", async (t) => {
  const host = await new Project(t, steps).serve(["--workers", "1"]);
  await host.begin("a", { runId: "a" });
  await host.passes("it loses money", { scenario: "a", runId: "a" });
  await play(host, "a", "it hangs");
  await play(host, "a", "it works");

  assert.deepEqual(await finish(host, "a"), missing);
});

test("AfterAll does not pass for a worker that has ended, or that has a scenario open", async (t) => {
  const host = await new Project(t, steps).serve();
  await play(host, "a", "it exits");
  assert.deepEqual(await finish(host, "a"), ["STATE_LOST", "a worker ended with code 0 before its AfterAll"]);

  await host.begin("open", { runId: "b" });
  assert.match((await finish(host, "b")).join(), /^FAILED,a worker still has a scenario open/);
});

test("an AfterAll that exits does not hide an earlier one's failure", async (t) => {
  // One on each side, as the order of these hooks depends on the version.
  const exit = "AfterAll(() => fs.existsSync('notes') && process.exit(0));";
  const host = await new Project(t, `${exit} ${steps} ${exit}`).serve();
  await play(host, "a", "it loses money");
  assert.equal((await finish(host, "a"))[0], "UNKNOWN");
});

test("a draining host waits for the end of a run that it holds", async (t) => {
  const host = await new Project(t, steps).serve([], { STEPMESH_DRAIN: "10m" });
  await play(host, "a", "it loses money");
  host.process.child.kill("SIGTERM");
  await eventually(() => host.process.output.includes("is draining"));

  assert.deepEqual(await finish(host, "a"), missing);
  assert.deepEqual(await host.process.ended, [0, null]);
});

test("a run's end reaches each instance", async (t) => {
  const scenario = "Scenario: a\n Given it meets the other\n And it loses money\n";
  const project = new Project(t, steps, { "features/a.feature": `Feature: a\n${scenario}${scenario}` });
  const teams = [await project.serve(), await project.serve()].flatMap(({ address }) => ["--team", address]);

  const { output } = await project.run(["stepmesh", "run", "--parallel", "2", ...teams], { status: 1 });

  assert.match(output, /money is missing/);
  assert.deepEqual(project.notes(), ["here", "here", "AfterAll", "AfterAll"]);
});

test("a run does not pass if an instance is gone before its AfterAll", async (t) => {
  const feature = "Feature: a\n Scenario: a\n  Given it works\n Scenario: b\n  Given the gate opens\n";
  const project = new Project(t, steps, { "features/a.feature": feature });
  const other = new Project(
    t,
    `Given("the gate opens", { timeout: -1 }, () => { note("waits"); return until("gate"); });`,
  );
  const [host, gate] = [await project.serve(), await other.serve([], {}, "gate")];
  const teams = ["--team", host.address, "--team", gate.address];
  const run = project.start(["stepmesh", "run", "--parallel", "1", "--team-wait", "1s", ...teams]);
  await eventually(() => other.notes().includes("waits"));

  host.process.child.kill("SIGKILL");
  await host.process.ended;
  other.write("gate");

  assert.deepEqual(await run.ended, [1, null], run.output);
  assert.match(run.output, /AfterAll/);
});

const forgetful = `
  Given("it works", () => note(process.pid));
  Given("it forgets to await", () => { sleep(500).then(() => assert.fail("token-1")); });
  Given("it leaves a bomb", () => { until("gate").then(() => assert.fail("token-1")); });
`;

for (const afterAll of ["", "AfterAll(() => {});"]) {
  test(`a timer that throws after the last scenario fails the run, with ${afterAll || "no AfterAll"}`, async (t) => {
    const feature = "Feature: a\n Scenario: a\n  Given it forgets to await\n";
    const project = new Project(t, forgetful + afterAll, { "features/a.feature": feature });
    const { address } = await project.serve();
    const { output } = await project.run(["stepmesh", "run", "--team", address], { status: 1 });
    assert.match(output, /an unhandled rejection/);
  });
}

test("an error in an idle worker fails its own run, and does not show its text", async (t) => {
  const project = new Project(t, forgetful);
  const host = await project.serve();
  await play(host, "a", "it leaves a bomb");
  project.write("gate");
  await eventually(() => host.process.output.includes("outside any scenario"));
  await play(host, "b", "it works");

  const { status, message } = await host.execute("the run's end", { runId: "a" });

  assert.equal(status, "FAILED");
  assert.equal(message, "outside any scenario came an unhandled rejection; the service's log has it");
  await host.passes("the run's end", { runId: "b" });
});

test("a worker with nothing to report holds no run, and serves the next", async (t) => {
  const project = new Project(t, forgetful, { "features/a.feature": "Feature: a\n Scenario: a\n  Given it works\n" });
  const host = await project.serve();
  await project.results(host);
  await project.results(host);
  const [first, second] = project.notes();
  assert.equal(first, second);
});
