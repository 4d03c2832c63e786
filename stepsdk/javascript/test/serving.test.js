import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { eventually, isAlive, Project, sdk } from "./harness.js";

const oneStep = `Given("a step", () => {});`;
const oneFeature = { "features/a.feature": "Feature: a\n Scenario: a\n  Given a step\n" };

test("the host passes stepmesh verify", async (t) => {
  const project = new Project(t);
  fs.cpSync(`${sdk}/test/conformance`, project.folder, { recursive: true });
  const host = await project.serve([], { STEPMESH_REGISTER: "test" }, "conformance");
  const { output } = await project.run(["stepmesh", "verify", host.address]);
  assert.match(output, /abandoned handler/);
});

test("a run starts the host as a service, and stops it", async (t) => {
  const project = new Project(t, `${oneStep} BeforeAll(() => note(process.pid));`, {
    ...oneFeature,
    "stepmesh.yaml": "services:\n  web:\n    command: node_modules/.bin/stepmesh-cucumber-js web\n",
  });
  await project.run(["stepmesh", "run"]);
  assert.equal(isAlive(project.notes()[0]), false);
});

test("Ctrl-C lets open scenarios end, turns waiting ones away, and runs AfterAll last", async (t) => {
  const project = new Project(t, `Given("a step", () => note("step")); AfterAll(() => note("AfterAll"));`);
  const host = await project.serve(["--workers", "1"], { STEPMESH_DRAIN: "10m" });
  await host.begin("open");
  const waiting = await host.submit("a new World", { scenario: "waiting" });

  process.kill(-host.process.child.pid, "SIGINT");

  assert.equal((await waiting.answer).status, "DRAINING");
  assert.equal((await host.execute("a new World", { scenario: "late" })).status, "DRAINING");
  await host.passes("a step", { scenario: "open" });
  await host.end("open");
  assert.deepEqual(await host.process.ended, [0, null]);
  assert.deepEqual(project.notes(), ["step", "AfterAll"]);
});

test("a second signal ends the host at once, and with it a blocked worker and its child", async (t) => {
  const project = new Project(
    t,
    `Given("it blocks", () => {
      note(process.pid);
      note(require("node:child_process").spawn("sleep", ["600"]).pid);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });`,
  );
  const host = await project.serve();
  await host.begin();
  await host.submit("it blocks");
  await eventually(() => project.notes().length === 2);
  host.process.child.kill("SIGTERM");
  await eventually(() => host.process.output.includes("is draining"));

  host.process.child.kill("SIGTERM");

  assert.deepEqual(await host.process.ended, [null, "SIGTERM"]);
  await eventually(() => !project.notes().some(isAlive));
});

async function issueCertificates(project, name) {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1"];
  const files = ["-keyout", `${name}.key`, "-out", `${name}.pem`];
  const subject = ["-subj", `/CN=${name}`, "-addext", "subjectAltName=IP:127.0.0.1"];
  await project.run(["openssl", "req", "-x509", ...key, ...files, ...subject]);
}

test("TLS demands the caller's certificate, and takes up renewed files", async (t) => {
  const project = new Project(t, oneStep, oneFeature);
  const install = (name) => {
    project.write("served.pem", project.read(`${name}.pem`));
    project.write("served.key", project.read(`${name}.key`));
  };
  await issueCertificates(project, "old");
  await issueCertificates(project, "new");
  install("old");
  const served = { STEPMESH_TLS_CERT: "served.pem", STEPMESH_TLS_KEY: "served.key" };
  const host = await project.serve([], { ...served, STEPMESH_TLS_CLIENT_CA: "served.pem" });
  const call = (authority, caller, status) =>
    project.run(["stepmesh", "run", "--team", host.address, "--data", `data-${authority}-${caller}`], {
      status,
      env: {
        STEPMESH_TLS_CA: `${authority}.pem`,
        STEPMESH_CLIENT_CERT: `${caller}.pem`,
        STEPMESH_CLIENT_KEY: `${caller}.key`,
      },
    });

  await call("old", "old", 0);
  await call("old", "new", 2);
  install("new");
  await call("new", "new", 0);
  await call("new", "old", 2);
});

test("a host that cannot serve safely says why", async (t) => {
  const project = new Project(t, oneStep);
  const host = await project.serve();
  assert.match(await project.refusal([], { STEPMESH_LISTEN: host.address }), /cannot listen on/);
  assert.match(await project.refusal([], { STEPMESH_LISTEN: ":0" }), /needs TLS/);
  assert.match(await project.refusal([], { STEPMESH_TLS_CERT: "cert.pem" }), /needs TLS/);
  assert.match(await project.refusal([], { STEPMESH_DRAIN: "soon" }), /STEPMESH_DRAIN is "soon"/);
});
