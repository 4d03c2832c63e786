import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import test from "node:test";
import { cucumberMajor, Project } from "./harness.js";

const oneStep = `Given("a step", () => {});`;
const feature = (name, tag = "") => `Feature: ${name}\n ${tag}\n Scenario: ${name}\n  Given a step\n`;

test("the manifest has the steps with their options, and ids that outlast a move", async (t) => {
  const steps = `
    Given("{word} has a card", { provides: ["card.<1>"], examples: ["Noor has a card"], description: "Issues it." }, () => {});
    Given(/^the card shows (\\d+)$/, { timeout: 90000 }, () => {});
    Given("a {colour} card", () => {});
    Given(/\\p{Emoji}/u, () => {});`;
  const project = new Project(t, `console.log("loading"); ${steps}`, {
    "features/library/http.js": `require("@cucumber/cucumber").Then("the status is {int}", () => {});`,
    "cards.steps": Buffer.from("\ufeffStep: a\r\n  Given b\r\n", "utf16le"),
  });
  const args = ["--repeatable", String.raw`^the card shows (\d+)$`, "--shared=features/library", "--steps", "."];

  const { patterns, stepsFiles, runner, ownSuite, output } = await project.manifest(...args);

  assert.deepEqual([runner, ownSuite], ["cucumber-js", undefined]);
  assert.deepEqual(stepsFiles, [{ file: "cards.steps", text: "Step: a\n  Given b\n" }]);
  assert.deepEqual(
    patterns.map(({ id, kind, order, location, ...rest }) => rest),
    [
      { source: "the status is {int}", shared: true },
      { source: "{word} has a card", provides: ["card.<1>"], examples: ["Noor has a card"], description: "Issues it." },
      { source: String.raw`^the card shows (\d+)$`, repeatable: true, timeout: "150s" },
    ],
  );
  assert.match(output, /"a \{colour} card" is not published/);
  assert.match(output, /steps\.js:5: step \/\\p\{Emoji}\/u is not published/);
  project.write("features/steps.js", `\n\n${project.read("features/steps.js")}`);
  assert.deepEqual(
    (await project.manifest()).patterns.map(({ id }) => id),
    patterns.map(({ id }) => id),
  );
});

test("what a profile leaves out is published, and is not run", async (t) => {
  const project = new Project(t, oneStep, {
    "cucumber.json": { default: {}, ci: { paths: ["features/ci"], tags: "not @destructive", name: ["^\\w+$"] } },
    "features/ci/a.feature": `\ufeff${feature("runs").replaceAll("\n", "\r\n")}`,
    "features/ci/b.feature": feature("tagged", "@destructive"),
    "features/ci/c.feature": feature("two words"),
    "features/manual/d.feature": feature("manual"),
    "e2e/danger/f.feature": feature("elsewhere"),
    "journeys/e.feature": feature("not the team's own"),
    "other/stepmesh.yaml": "",
    "other/g.feature": feature("another project's"),
  });
  const { source, files } = (await project.manifest("--profile", "ci")).ownSuite;
  const hashes = ["manual", "elsewhere"].map((name) => createHash("sha256").update(feature(name)).digest("hex"));
  assert.deepEqual([source, files.length], ["cucumber.json", 5]);
  assert.deepEqual(
    files.filter(({ leftOut }) => leftOut),
    hashes.sort().map((sha256) => ({ sha256, leftOut: true })),
  );

  const ran = await project.results(await project.serve(["-p", "ci"]), ["features", "e2e", "journeys", "other"]);

  assert.deepEqual(Object.keys(ran).sort(), ["another project's", "not the team's own", "runs"]);
});

test("what the configuration leaves out of a file that is edited or new is skipped", async (t) => {
  const scenario = (name, tag = "@smoke") => ` ${tag}\n Scenario: ${name}\n  Given a step\n`;
  const files = {
    "features/ci/a.feature": `Feature: a\n${scenario("safe")}${scenario("wipe")}${scenario("safe untagged", "")}`,
    "features/manual/b.feature": `Feature: b\n${scenario("safe manual")}`,
  };
  const project = new Project(t, `${oneStep} Before(({ pickle }) => note(pickle.name));`, {
    "cucumber.json": { default: { paths: ["features/ci"], name: ["safe"], tags: "@smoke", require: ["features"] } },
    ...files,
  });
  const host = await project.serve();
  const checkout = new Project(t, "", { "features/manual/c.feature": `Feature: c\n${scenario("foreign")}` });
  const edit = (where) => Object.entries(files).map(([name, text]) => where.write(name, `${text}# edited\n`));

  edit(checkout);
  await checkout.results(host);
  assert.deepEqual(project.notes().sort(), ["foreign", "safe"]);

  project.write("notes");
  edit(project);
  project.write("features/manual/new.feature", `Feature: new\n${scenario("safe new")}`);
  const { output } = await project.run(["stepmesh", "run", "--team", host.address]);
  assert.deepEqual(project.notes(), ["safe"]);
  for (const reason of ["place", "name", "tags"]) {
    assert.match(output, new RegExp(`cucumber.json leaves it out, by its ${reason}`));
  }
});

const refusals = [
  [["--workers", "0"], /--workers is "0"/],
  [["--shared", "orderId"], /write --shared=orderId .* write --share orderId/],
  [["--shared=orderId"], /marks nothing.* --share NAME/],
  [["--share", "lib/steps"], /takes names of the World's attributes.* --shared=PLACE/],
  [["--share", "parameters"], /cannot name parameters/],
  [["--repeatable", "other"], /no step has that pattern/],
  [["--steps", "none"], /no such file/],
  [["--wrokers"], /unknown option '--wrokers'/],
  [["--dry-run"], /a served step would really run/],
  [["--format", "@serenity-js/cucumber"], /Serenity\/JS/],
  [["features/a.feature:3"], /choose by line/],
  [["--import", "none"], /finds no steps/],
];

test("arguments that cannot be followed stop start-up", async (t) => {
  const project = new Project(t, oneStep, { "features/a.feature": feature("a") });
  for (const [args, reason] of refusals) {
    assert.match(await project.refusal(args), reason);
  }
});

test("steps that cannot be served stop start-up", async (t) => {
  const refusal = (steps) => new Project(t, steps).refusal();
  assert.match(await refusal(`Given(/(a(b))/, { needs: ["k.<2>"] }, () => {});`), /argument 2, and the pattern has 1/);
  assert.match(await refusal(`Given("a", { examples: ["b"] }, () => {});`), /does not match its example "b"/);
  assert.match(await refusal(`Given("a", { repeatable: "no" }, () => {});`), /true or false/);
  assert.match(await refusal(`throw new Error("no database");`), /no database[\s\S]*steps\.js:1/);
});

function withPackages(t, files) {
  const project = new Project(t);
  fs.unlinkSync(project.path("node_modules"));
  for (const [name, text] of Object.entries(files)) {
    project.write(name, text);
  }
  return project;
}

test("a runner that cannot be served is refused by name", async (t) => {
  const installed = (name, version) =>
    withPackages(t, { [`node_modules/${name}/package.json`]: { version } }).refusal();
  assert.match(
    await installed("@cucumber/cucumber", "10.9.0"),
    /cucumber-js 10\.9\.0, and this host serves .* 11 to 13/,
  );
  assert.match(await installed("@cucumber/cucumber", "14.0.0"), /cucumber-js 14\.0\.0/);
  assert.match(await installed("cucumber", "6.0.7"), /the package cucumber 6\.0\.7/);
  assert.match(await installed("other", "1.0.0"), /@cucumber\/cucumber is not installed/);
});

test("a playwright-bdd project is refused by name", async (t) => {
  const configured = { "playwright.config.ts": `import { defineBddConfig } from "playwright-bdd";` };
  assert.match(await withPackages(t, configured).refusal(), /this is a playwright-bdd project/);
  const imported = new Project(t, `${oneStep} require("playwright-bdd");`, {
    "features/node_modules/playwright-bdd/index.js": "",
  });
  assert.match(await imported.refusal(), /this is a playwright-bdd project/);
});

test("a project that keeps scenarios apart gets a lock, and one worker", async (t) => {
  const project = new Project(t, `${oneStep} cucumber.setParallelCanAssign((_, others) => others.length === 0);`);
  const { hooks, output } = await project.manifest();
  assert.equal(hooks[0].lock, "web");
  assert.match(output, /one at a time, as the project calls setParallelCanAssign/);
  assert.match(await project.refusal(["--workers", "2"]), /--workers must be 1/);
  assert.equal((await new Project(t, oneStep).manifest()).hooks[0].lock, undefined);
});

test("a hook for cucumber-js's coordinator is not run by several workers", async (t) => {
  const project = new Project(t, `${oneStep} BeforeAll({ on: "COORDINATOR" }, () => {});`);
  assert.match(await project.refusal(["--workers", "2"]), /must run only once/);
});

test("a table and a doc string both reach the step, or it fails", async (t) => {
  const host = await new Project(t, `Given("both", (table, text) => console.log(table.raw() + text));`).serve();
  await host.begin();
  const step = { text: "both", table: { rows: [{ cells: ["a"] }] }, docString: { content: "b" } };
  const { status, log } = await host.execute("both", { step });
  assert.deepEqual([status, log], cucumberMajor >= 13 ? ["PASSED", ["ab"]] : ["FAILED", []]);
});
