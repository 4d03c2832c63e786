import assert from "node:assert/strict";
import test from "node:test";
import { create } from "@bufbuild/protobuf";
import { ResultSchema } from "../dist/generated/stepmesh/step/v1/result_pb.js";
import { Refusal } from "../dist/generated/stepmesh/step/v1/service_pb.js";
import { Ledger } from "../dist/host/ledger.js";

const answer = (fields) => async () => ({ result: create(ResultSchema, fields), began: 0, ended: 0 });

test("an id never runs twice, however little the ledger keeps", async () => {
  const ledger = new Ledger({ results: 2, bytes: 1000, spent: 2 });
  const executions = [];
  for (let i = 0; i < 10; i++) {
    executions.push({ id: `id-${i}`, ticket: ledger.clock });
    await ledger.enter(executions[i], undefined, answer({ message: `${i}` }));
  }

  const again = await Promise.all(executions.map((execution) => ledger.enter(execution, undefined, assert.fail)));

  const answers = again.map((each) => each.result?.message ?? each);
  assert.deepEqual(answers, [...Array(8).fill(Refusal.FORGOTTEN), "8", "9"]);
});

test("the latest result is kept whatever its size, and pushes older ones out", async () => {
  const ledger = new Ledger({ results: 10, bytes: 10, spent: 10 });
  const [small, large] = ["small", "large"].map((id) => ({ id, ticket: 1n }));
  await ledger.enter(small, undefined, answer({}));
  await ledger.enter(large, undefined, answer({ message: "x".repeat(100) }));
  assert.equal(await ledger.enter(small, undefined, assert.fail), Refusal.FORGOTTEN);
  assert.equal((await ledger.enter(large, undefined, assert.fail)).result.message.length, 100);
});

test("an abandoned handler outlives its entry", async () => {
  const ledger = new Ledger({ results: 1, bytes: 1000, spent: 0 });
  let returned;
  await ledger.enter({ id: "a", ticket: 1n }, undefined, (progress) => {
    returned = progress.returned;
    return answer({ abandoned: true })();
  });
  ledger.release(["a"]);
  assert.equal(ledger.isRunning("a"), true);
  returned();
  assert.equal(ledger.isRunning("a"), false);
});
