// A project ends the same way under Stepmesh as under cucumber-js.

import assert from "node:assert/strict";
import test from "node:test";
import { Project, sdk } from "./harness.js";

const steps = `
  const { World, setWorldConstructor, defineParameterType, setDefaultTimeout, setDefinitionFunctionWrapper } = cucumber;
  setDefaultTimeout(60000);
  setWorldConstructor(class extends World { shelf = []; });
  setDefinitionFunctionWrapper((code, { loud } = {}) => loud ? function (...args) { note("loud"); return code.apply(this, args); } : code);
  defineParameterType({ name: "book", regexp: /"(.+)" by (\\S+)/, async transformer(title, by) { return { title, by, at: this.shelf.length }; } });

  BeforeAll(function () { this.parameters.opened = true; note("BeforeAll " + cucumber.context.parameters.town); });
  AfterAll(() => note("AfterAll 1"));
  AfterAll(() => note("AfterAll 2"));
  Before(function ({ pickle, gherkinDocument }) {
    const { line } = cucumber.formatterHelpers.PickleParser.getPickleLocation({ gherkinDocument, pickle });
    note(JSON.stringify([gherkinDocument.feature.name, pickle.name, pickle.uri, line, pickle.tags.map((t) => t.name), this.parameters]));
    this.parameters.town = "changed";
  });
  Before({ tags: "@closed and not @open" }, () => "skipped");
  Before("@broken", () => { throw new Error("no key"); });
  After((_, done) => { note("After 1"); done(); });
  After(({ result, willBeRetried }) => note("After 2 " + result.status + " " + willBeRetried));
  After("@untidy", () => assert.fail("untidy"));
  BeforeStep("@watched", ({ pickle, pickleStep }) => {
    note("BeforeStep " + pickle.steps.findIndex(({ id }) => id === pickleStep.id));
    pickleStep.text = pickleStep.text.replace("7", "8");
  });
  AfterStep("@watched", ({ pickleStep, result }) => note("AfterStep " + pickleStep.text + " " + result.status));
  AfterStep("@soft", ({ result }) => { result.status = "FAILED"; result.message = "soft"; });

  Given("{book} is shelved", function (book) { cucumber.world.shelf.push(book); note(JSON.stringify(this.shelf)); });
  Given("{int} reader(s) pay/pays {float} for {string}", { wrapperOptions: { loud: true } }, (a, b, c) => note(JSON.stringify([a, b, c])));
  Given(/^shelf (\\d+)(?: in (\\w+))? is\\sdusted$/i, (a, b) => note(JSON.stringify([a, b])));
  Given("the list:", (table) => note(JSON.stringify([table.hashes(), table.transpose().raw()])));
  Given("the letter:", (text) => note(JSON.stringify(text)));
  Given("a callback gives {word}", (what, done) => setTimeout(() => (what === "error" ? done(new Error("no")) : done(null, what))));
  Given("a callback and a promise", async (done) => done());
  Given("too many parameters", (a, b) => {});
  Given("it returns {word}", async (what) => what);
  Given("it throws text", () => { throw "text"; });
  Given("it rejects with nothing", () => Promise.reject());
  Given("it is slow", { timeout: 20 }, () => sleep(300));
  Given("it blocks past its timeout", { timeout: 1 }, () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50));
  Given("it attaches", async function () {
    this.log("a line");
    this.link("https://example.com/a");
    this.attach("{}", { mediaType: "application/json", fileName: "a.json" });
    this.attach(Buffer.from([0, 255]), "image/png");
    this.attach("AP8=", "base64:image/gif");
    await this.attach(require("node:stream").Readable.from([Buffer.from([1])]), "video/webm");
  });
`;

const feature = String.raw`@library
Feature: Lending
  Background:
    Given "Emma" by Austen is shelved

  Scenario: arguments
    Given "Größe 👟" by Grimm is shelved
    And 2 readers pay 1.5 for "a \"b\""
    And SHELF 4 is dusted
    And shelf 5 in hall is${"\u00a0"}dusted
    And the list:
      | title  | path    |
      | a \| b | C:\\new |
    And the letter:
      """
      Dear reader,
        thanks
      """

  Scenario: attachments
    Given it attaches

  @closed
  Scenario: skipped by a hook
    Given it throws text

  @broken
  Scenario: failed by a hook
    Given it attaches

  @untidy
  Scenario: failed afterwards
    Given it returns nothing

  @soft
  Scenario: failed by a step hook
    Given it returns nothing

  Rule: Endings
    @watched
    Scenario Outline: <step>
      Given <step>
      And shelf 7 is dusted

      Examples:
        | step                       |
        | a callback gives nothing   |
        | a callback gives pending   |
        | a callback gives error     |
        | a callback and a promise   |
        | too many parameters        |
        | it returns pending         |
        | it returns skipped         |
        | it throws text             |
        | it rejects with nothing    |
        | it is slow                 |
        | it blocks past its timeout |
`;

function endings(scenarios) {
  const written = (steps) => steps.filter(({ line }) => line).map(({ result }) => result.status);
  const hasFailed = (steps) => steps.some(({ result }) => result.status === "failed");
  return Object.entries(scenarios).map(([name, steps]) => [name, hasFailed(steps), ...written(steps)].join(" "));
}

test("hooks, arguments, endings and attachments are those of cucumber-js", async (t) => {
  const project = new Project(t, steps, {
    "features/lending.feature": feature,
    "cucumber.json": { default: {}, town: { worldParameters: { town: "Bath" } } },
  });
  await project.run(["cucumber-js", "--profile", "town", "--format", "json:own.json"], { status: 1 });
  const own = { scenarios: project.scenariosIn("own.json"), notes: project.notes() };
  project.write("notes");

  const served = await project.results(await project.serve(["--profile", "town"]), [], 1);

  assert.equal(Object.keys(served).length, 17);
  assert.deepEqual(project.notes(), own.notes);
  assert.deepEqual(endings(served), endings(own.scenarios));
  const attachments = ({ attachments }) => attachments.flatMap(({ embeddings = [] }) => embeddings);
  const typesAndData = (scenarios) => attachments(scenarios).map(({ mime_type, data }) => [mime_type, data]);
  assert.deepEqual(typesAndData(served).slice(-3), [
    ["image/png", "AP8="],
    ["image/gif", "AP8="],
    ["video/webm", "AQ=="],
  ]);
  assert.deepEqual(
    typesAndData(served)
      .map(([type]) => type)
      .slice(-5),
    typesAndData(own.scenarios)
      .map(([type]) => type)
      .slice(-5),
  );
});

const typed = `import { Given, type IWorld } from "@cucumber/cucumber";
import { options } from "stepmesh-cucumber-js";

enum Fine { Late = 2 }
Given("a fine", options({ repeatable: true }), function (this: IWorld) {
  this.stepmesh.session.set("fine", Fine.Late);
  throw new RangeError("too late");
});
`;
const compilerOptions = { module: "node16", target: "es2022", strict: true, skipLibCheck: true };

const loadings = {
  "tsx in CommonJS": { "cucumber.json": { default: { requireModule: ["tsx/cjs"], require: ["src/*.ts"] } } },
  "tsx in ESM": {
    "package.json": { type: "module" },
    "register.js": `import { register } from "tsx/esm/api"; register();`,
    "cucumber.js": `export default { import: ["./register.js", "src/*.ts"] };`,
  },
  "ts-node in CommonJS": {
    "cucumber.cjs": `exports.default = "--require-module ts-node/register --require src/*.ts";`,
  },
  "ts-node in ESM": {
    "package.json": { type: "module" },
    "cucumber.yaml": "default:\n  loader: [ts-node/esm]\n  import: [src/*.ts]\n",
  },
};

for (const [name, files] of Object.entries(loadings)) {
  test(`TypeScript is loaded by ${name}, and keeps its lines`, async (t) => {
    const tsconfig = { compilerOptions, "ts-node": { transpileOnly: true } };
    const project = new Project(t, "", { ...files, "src/steps.ts": typed, "tsconfig.json": tsconfig });
    const host = await project.serve();
    await host.begin();

    const { message, errorType, stack, changes } = await host.execute("a fine");

    assert.deepEqual([message, errorType, changes.fine.json], ["RangeError: too late", "RangeError", "2"]);
    assert.match(stack, /^src\/steps\.ts:7 [^\n]*$/);
    const [{ location, repeatable }] = (await host.client.describe({})).manifest.patterns;
    assert.deepEqual([location.file, location.line, repeatable], ["src/steps.ts", 5, true]);
  });
}

test("this.stepmesh has types, in a World of the team's own too", async (t) => {
  const uses = `import { Given, World, world } from "@cucumber/cucumber";
    import { options } from "stepmesh-cucumber-js";
    class Shop extends World<{ url: string }> {
      order = (): bigint => this.stepmesh.session.get<bigint>("order");
      // @ts-expect-error
      wrong = (): number => this.stepmesh.id;
    }
    Given("a", options({ needs: ["order"], timeout: 5 }), function () {
      // @ts-expect-error
      this.stepmesh.mask(1);
      // @ts-expect-error
      world.stepmesh.sesion;
      return Shop;
    });`;
  const project = new Project(t, "", { "a.cts": uses, "b.mts": uses, "tsconfig.json": { compilerOptions } });
  await project.run([`${sdk}/node_modules/.bin/tsc`, "--noEmit"]);
});
