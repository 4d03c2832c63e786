import assert from "node:assert/strict";
import test from "node:test";
import { translate } from "../dist/worker/regex.js";
import { Project } from "./harness.js";

// Each is tried on every sentence, by JavaScript and by the coordinator.
const patterns =
  String.raw`/a\sb/ /a\Sb/ /a[\s,]b/ /a[\S ]b/ /a[^\S ]b/ /a[^]b/ /a[]?b/ /a\/b/ /a\u00e4b/ /a\u{1f45f}b/u /a👟b/
  /A.B/i /a[[:alpha:]]b/ /\Aab/ /a\p{Lu}b/u /a\p{Script=Greek}b/u /(?<x>a)\k<x>b/ /(a)\1b/ /a(?!,).b/ /(?<=a)äb/ /a{,1}b/ /a{2}?b/ /a[+--]b/`.split(
    /\s+(?=\/)/,
  );
const sentences = ["a b", "a\u00a0b", "a,b", "ab", "a/b", "aäb", "a👟b", "aÄb", "aλb", "aab", "aa]b", "Aab", "a{,1}b"];

test("the coordinator matches what JavaScript does", async (t) => {
  const numbered = patterns.map((literal, n) => {
    const [, source, flags] = /^\/(.*)\/(\w*)$/.exec(literal);
    return new RegExp(`^${n}: .*?(?:${source})`, flags);
  });
  const texts = numbered.flatMap((_, n) => sentences.map((sentence) => `${n}: "${sentence}"`));
  const project = new Project(t, numbered.map((regex) => `Given(${regex}, () => {});`).join("\n"), {
    "features/a.feature": `Feature: a\n${texts.map((text) => `Scenario: ${text}\n Given ${text}\n`).join("")}`,
  });

  const results = await project.results(await project.serve(), ["--dry-run"], 1);

  const defined = texts.filter((text) => results[text].every(({ result }) => result.status !== "undefined"));
  // Without the flag u, JavaScript takes an emoji for two characters. A step with one then fails unrun, as it is matched again.
  const differs = (text) => text.includes("👟") && !/^(9|10):/.test(text);
  const expected = texts.filter((text) => numbered.some((regex) => regex.test(text)));
  assert.deepEqual(
    defined.filter((text) => !differs(text)),
    expected.filter((text) => !differs(text)),
  );
  assert.ok(expected.length > patterns.length);
});

test("a plain expression is published as it is written", () => {
  const plain = /^I (?:have|own) (-?\d+(?:\.\d{1,2})?) "([^"]*)" items?\.$/;
  assert.equal(translate(plain), String.raw`^I (?:have|own) (-?\d+(?:\.\d{1,2})?) "([^"]*)" items?\.$`);
});

test("what has no equal is refused", () => {
  assert.throws(() => translate(/\p{Letter}/u), /no equal/);
  assert.throws(() => translate(/\ud83d/), /half of a character/);
});
