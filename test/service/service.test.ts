import { createHash } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { encodePolicy } from "../../src/policy/file.js";
import { decodeModel, encodeModel } from "../../src/policy/onnx-schema.js";
import { ServiceClient } from "../../src/workflows/service/client.js";
import { startService } from "../../src/workflows/service/service.js";
import { pointingPolicy } from "../loop/two-link-task.js";
import { write } from "../robot/support.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { layeredNetwork } from "../support/layered-network.mjs";
import { bearer, call, eventually, followingPolicy } from "./support.js";

/** Exact ticks, with a pause between them for the other threads. */
class PacedClock extends FakeClock {
  frozen = false;

  wakeAt(seconds, wake) {
    setTimeout(() => (this.frozen ? this.wakeAt(seconds, wake) : super.wakeAt(seconds, wake)), 3);
  }
}

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

async function serving(policy?, robot = twoLink) {
  policy ??= write({ "policy.onnx": await followingPolicy(1) });
  const [driver, clock, logs, state] = [new FakeDriver(), new PacedClock(), [], join(dirname(policy), "state")];
  const service = await startService(policy, { robot, driver, clock, state, listen: 0, log: (it) => logs.push(it) });
  const end = () => ((clock.frozen = false), service.end(), service.finished);
  onTestFinished(end);
  const client = new ServiceClient({ state });
  await eventually(() => client.status());
  return {
    ...service,
    driver,
    clock,
    logs,
    state,
    client,
    policy,
    end,
    put: (bytes) => call(`${service.url}/api/policy`, "PUT", bearer(service.token), bytes),
    reaches: (angle) => eventually(() => expect(driver.state.position[0]).toBeCloseTo(angle, 2)),
  };
}

test("it starts disarmed, and is armed, given goals, stopped and re-armed over HTTP", async () => {
  const { client, driver, reaches, state, url, token, logs } = await serving();
  expect(statSync(join(state, "token")).mode & 0o777).toBe(0o600);
  for (const name of ["arm", "goal", "park", "release"]) {
    expect((await call(`${url}/api/${name}`, "POST")).status).toBe(401);
  }
  expect((await call(`${url}/api/policy`, "PUT")).status).toBe(401);
  await client.setSignals({ goal: [0.4, 0.3, 0.5] });
  expect(await client.status()).toMatchObject({ phase: "disarmed", healthy: true, applied: [null, null] });
  expect(driver.writes).toEqual([]);

  await client.order("arm");
  await reaches(0.3);
  await expect(client.order("arm")).rejects.toThrow("while the robot runs");
  await expect(client.setSignals({ goal: [1, 2] })).rejects.toThrow("expected 3 finite numbers");
  expect((await call(`${url}/api/goal`, "POST", bearer(token), "[1,")).status).toBe(400);

  const stopped = JSON.parse((await call(`${url}/api/stop`, "POST")).text);
  expect(stopped).toMatchObject({ phase: "stopped", fault: { rule: "operator" } });
  await client.setSignals({ goal: [0.4, -0.2, 0.5] });
  const written = driver.writes.length;
  await eventually(() => expect(driver.writes.length).toBeGreaterThan(written + 20));
  expect(driver.state.position[0]).toBeCloseTo(0.3, 2);
  expect(await client.order("arm")).toMatchObject({ fault: null });
  await reaches(-0.2);
  expect(JSON.stringify(logs)).not.toContain(token);
});

test("it outlives a task that is done, and waits to be armed again", async () => {
  const away = { of: "position", above: 0.5 };
  const task = { goal: undefined, success: undefined, observe: ["position"], reward: [], end: [away] };
  const { spec } = await pointingPolicy(task);
  const network = layeredNetwork([1, 1], () => 100);
  const policy = write({ "policy.onnx": encodePolicy(spec, network, [Float32Array.of(0.1)]) });
  const { client, driver, logs, order } = await serving(policy);
  driver.state.position[0] = 0.1;
  order("arm");
  await eventually(() => expect(logs.filter(({ phase }) => phase === "disarmed")).toHaveLength(2));
  expect(driver.state.position[0]).toBeGreaterThan(0.5);
  expect(await client.status()).toMatchObject({ phase: "disarmed", fault: null });
  expect(order("arm")).toBeNull();
});

test("an arming that the gate refuses says why", async () => {
  const { client, driver } = await serving();
  driver.state.position[1] = 3;
  await expect(client.order("arm")).rejects.toThrow(/Not armed.*elbow/);
  expect(driver.writes).toEqual([]);
});

test("an arming that waits behind a long park is refused, and never happens later", async () => {
  const { client, driver, logs } = await serving(undefined, { ...twoLink, park: { shoulder: 1.5, elbow: 0 } });
  driver.state.position[0] = -1.5;
  for (const order of ["arm", "stop", "park"]) await client.order(order);
  await expect(client.order("arm")).rejects.toThrow("Not armed");
  const [reads, logged] = [driver.readTimes.length, logs.length];
  await eventually(() => expect(driver.readTimes.length).toBeGreaterThan(reads + 550));
  expect(logs.slice(logged).filter(({ event }) => event === "phase")).toEqual([]);
  expect(driver.calls).toEqual(["enable"]);
});

test("a policy is swapped in mid-motion with no jump, and one that fails its check changes nothing", async () => {
  const { client, driver, put, reaches, url } = await serving();
  await client.setSignals({ goal: [0.4, 0.4, 0.5] });
  await client.order("arm");
  await reaches(0.4);

  const opposite = await followingPolicy(-1, { reward: [{ of: "goalOffset", weight: -2 }] });
  const damaged = decodeModel(Buffer.from(opposite));
  damaged.graph.initializers[0].rawData.fill(0);
  const size = damaged.graph.initializers[0].dims[0];
  for (const [bytes, reason] of [
    [encodeModel(damaged, size, 1), "on its own test vector"],
    [readFileSync(packagePath("test/fixtures/run-v1/policy.onnx")), "not for a robot"],
    [await followingPolicy(-1, { robot: { ...twoLink, rate: 25 } }), "trained with 25 Hz"],
    [await followingPolicy(-1, { action: { joints: ["elbow"] } }), "is not the running task's"],
  ]) {
    expect(await put(bytes)).toEqual({ status: 400, text: expect.stringContaining(reason) });
  }
  expect(await client.status()).toMatchObject({ phase: "running", policy: sha256(await followingPolicy(1)) });
  await client.setSignals({ goal: [0.4, 0.2, 0.5] });
  await reaches(0.2);

  // The goal swings, so that the arm is moving whenever the swap comes.
  let side = 1;
  const swinging = setInterval(() => void client.setSignals({ goal: [0.4, (side *= -1), 0.5] }), 100);
  expect((await put(opposite).finally(() => clearInterval(swinging))).status).toBe(200);
  await client.status();
  await client.setSignals({ goal: [0.4, 0.3, 0.5] });
  await reaches(-0.3);
  const speeds = driver.speeds(0);
  expect(Math.max(...speeds.map(Math.abs))).toBeLessThan(1 + 1e-6);
  expect(Math.max(...speeds.slice(1).map((speed, at) => 50 * Math.abs(speed - speeds[at])))).toBeLessThan(8 + 1e-4);
  expect(driver.calls).toEqual(["enable"]);
  expect((await client.status()).timing.missedDeadlines).toBe(0);
  const { text } = await call(`${url}/metrics`);
  expect(text).toContain('reins_policy_swaps_total{robot="two-link",result="refused"} 4\n');
  expect(text).toContain(`reins_policy_info{robot="two-link",sha256="${sha256(opposite)}"} 1\n`);
});

test("a swapped policy outlives a restart, until the unit's own file changes", async () => {
  const [swapped, replaced] = [await followingPolicy(-1), await followingPolicy(0.5)];
  const first = await serving();
  await first.client.swapPolicy(write({ "new.onnx": swapped }));
  await expect(serving(first.policy)).rejects.toThrow("A service is already running");
  await first.end();
  expect(() => new ServiceClient({ state: first.state })).toThrow("No service is running");

  const second = await serving(first.policy);
  expect(second.token).toBe(first.token);
  expect(await second.client.status()).toMatchObject({ phase: "disarmed", policy: sha256(swapped) });
  await second.end();
  writeFileSync(first.policy, replaced);
  expect((await (await serving(first.policy)).client.status()).policy).toBe(sha256(replaced));
});

test("health fails while the loop hangs, and a name stays text in the metrics", async () => {
  const { client, clock, url } = await serving(undefined, { ...twoLink, name: 'a"} 1\nevil{\\' });
  const health = (status) => eventually(async () => expect((await call(`${url}/health`)).status).toBe(status));
  await health(200);
  clock.frozen = true;
  await health(503);
  await expect(client.order("arm")).rejects.toThrow("not ticking");
  expect((await call(`${url}/metrics`)).text).toContain(String.raw`reins_healthy{robot="a\"} 1\nevil{\\"} 0`);
  clock.frozen = false;
  await health(200);
});
