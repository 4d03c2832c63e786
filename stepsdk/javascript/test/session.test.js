import assert from "node:assert/strict";
import test from "node:test";
import { SharedAttributes } from "../dist/worker/attributes.js";
import { decode, encode } from "../dist/worker/json.js";
import { SharedSession } from "../dist/worker/session.js";

test("a value that is read and set again keeps every digit", () => {
  const json = '{"id":1234567890123456789,"sum":0.12345678901234567890123,"big":1e20,"n":[-1,2.5,null,"9"]}';
  assert.equal(encode(decode(json), "it"), json);
  assert.deepEqual(decode("[9007199254740991,9007199254740992]"), [9007199254740991, 9007199254740992n]);
});

test("a value that JSON would change is refused, with its place", () => {
  const loop = {};
  loop.self = loop;
  const refused = [
    [undefined, "it is undefined"],
    [[1, undefined], "it[1] is undefined"],
    [{ sum: Number.NaN }, "it.sum is NaN"],
    [{ pay() {} }, "it.pay is a function"],
    [new Set(), "it is an instance of Set"],
    [new Date("never"), "it is an instance of Date"],
    [Promise.resolve(), "it is an instance of Promise"],
    [loop, "it.self contains itself"],
    [{ id: 2 ** 60 }, "it.id is a number above 2^53"],
  ];
  for (const [value, reason] of refused) {
    assert.throws(
      () => encode(value, "it"),
      ({ message }) => message.startsWith(reason),
    );
  }
  assert.equal(encode({ at: new Date(0), none: undefined }, "it"), '{"at":"1970-01-01T00:00:00.000Z"}');
});

test("a missing key names the others, and a refused secret is still masked", () => {
  const left = [];
  const session = new SharedSession({ "card.Noor": { json: "1" }, order: { json: "2" } }, (trace) => left.push(trace));
  assert.throws(() => session.get("card.Sam"), /it has "card" for Noor$/);
  assert.throws(() => session.get("total"), /it has card.Noor, order$/);
  assert.throws(() => session.setSecret("", "hunter2"), /cannot be a session key/);
  assert.deepEqual(left.at(-1), { type: "mask", secret: '"hunter2"' });
});

test("a number that a step has not changed keeps its text", () => {
  const json = '{"sum":19.90,"rate":1.0,"count":1,"tax":2.50,"lines":[{"price":3.10},{"price":1E2}]}';
  const session = new SharedSession({ order: { json }, price: { json: "5.00" } }, () => {});
  const world = {};
  const attributes = new SharedAttributes(["order"], world);
  attributes.takeFrom(session);

  world.order = { ...world.order, tax: 2.6, lines: world.order.lines.slice(1), copies: 1 };
  attributes.giveTo(session);
  session.set("price", session.get("price"));

  const kept = '{"sum":19.90,"rate":1.0,"count":1,"tax":2.6,"lines":[{"price":1E2}],"copies":1}';
  assert.deepEqual([session.peek("order").json, session.peek("price").json], [kept, "5.00"]);
});
