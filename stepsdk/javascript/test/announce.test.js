import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import test from "node:test";
import { eventually, Project } from "./harness.js";

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Returns its address. It tries again if a port was taken between choosing it and using it. */
async function startConsul(project) {
  for (let tries = 0; tries < 5; tries++) {
    const [http, serf_lan, server] = await freePorts(3);
    const ports = { http, serf_lan, server, serf_wan: -1, dns: -1, grpc: -1 };
    project.write("consul.json", { disable_update_check: true, ports });
    const agent = project.start(["consul", "agent", "-dev", "-bind", "127.0.0.1", "-config-file", "consul.json"]);
    await eventually(() => agent.output.includes("Synced node info") || agent.child.exitCode !== null);
    if (agent.child.exitCode === null) {
      return `127.0.0.1:${http}`;
    }
  }
  assert.fail("Consul did not start");
}

test("announce brings the team into the mesh, until its host stops", async (t) => {
  const project = new Project(t, `Given("a step", function () { note(this.stepmesh.environment); });`, {
    "features/a.feature": "Feature: a\n Scenario: a\n  Given a step\n",
  });
  project.env.CONSUL_HTTP_ADDR = await startConsul(project);
  const isListed = async () => (await project.run(["consul", "catalog", "services"])).stdout.includes("web");
  const host = await project.serve([], { STEPMESH_REGISTER: "test" });

  project.start(["stepmesh", "announce", host.address]);
  await eventually(isListed);
  await project.run(["stepmesh", "run", "--env", "test"]);
  assert.deepEqual(project.notes(), ["test"]);

  host.process.child.kill("SIGTERM");
  await eventually(async () => !(await isListed()));
  assert.deepEqual(await host.process.ended, [0, null]);
});
