import { once } from "node:events";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { openServed } from "../../dist/src/index.js";
import { Outcome } from "../../src/core/environment.js";
import { connect, packed, serveReach, serveRobot, token, until } from "./support.js";

test("a client's targets pass the gate, and a client that says goodbye leaves the robot to the next", async () => {
  const { url, driver, fault } = await serveRobot();
  const robot = await openServed(url, { token });
  expect(robot.spec.action).toMatchObject({ names: ["shoulder.pos", "elbow.pos"], low: [-1.5, -1], high: [1.5, 1.2] });
  await expect(robot.step(Float32Array.of(1, 1))).rejects.toThrow("call reset");
  expect(driver.writes).toEqual([]);

  await robot.reset([0]);
  let seen;
  do seen = (await robot.step(Float32Array.of(9, 0.5))).observations;
  while (seen[0] < 1.49);
  expect(seen[1]).toBeCloseTo(0.5);
  expect(Math.max(...driver.writes.map(([shoulder]) => shoulder))).toBeLessThanOrEqual(1.5);
  expect(Math.max(...driver.speeds(0))).toBeLessThanOrEqual(1 + 1e-9);

  const rival = await connect(url);
  await expect(rival.call({ aim: packed(0, 0) })).rejects.toThrow("Another client");
  expect((await rival.call({ observe: true })).transition.observations).toHaveLength(16);
  await robot.close();
  await rival.call({ aim: packed(0, 0) });
  expect(fault()).toBeNull();
});

test("without --arm, nothing reaches a physical robot", async () => {
  const { url, driver, pass } = await serveRobot({ arm: undefined });
  const { call } = await connect(url);
  expect((await call({ open: {} })).environment.served.rehearses).toBe(true);
  await call({ reset: { copies: [0], seeds: [0] } });
  await call({ step: packed(1, 1) });
  await call({ rearm: true });
  await pass(0.5);
  expect([driver.calls, driver.writes]).toEqual([[], []]);
});

test("a slow client makes the robot hold short of its target, with no stop", async () => {
  const { url, driver, fault, pass } = await serveRobot();
  const { call } = await connect(url);
  await call({ aim: packed(1.4, 0) });
  await pass(3);
  const [held] = driver.writes.at(-1);
  // A quarter of a second at no more than 1 rad/s, with the speeding up and the braking cancelling out.
  expect(held).toBeCloseTo(0.25, 1);
  expect([driver.speeds(0).at(-1), fault()]).toEqual([0, null]);
  await call({ aim: packed(1.4, 0) });
  await until(() => driver.writes.at(-1)[0] > held + 0.1);
});

test("a slow client of a task makes the robot hold too, and an action that is not a number stops it", async () => {
  const lines = [];
  const { url, driver, fault, pass } = await serveReach({ report: (line) => lines.push(line) });
  const robot = await openServed(url, { token });
  const action = new Float32Array(robot.spec.action.names.length).fill(0.5);
  await robot.reset([1]);
  await robot.step(action);
  await pass(5);
  expect([driver.writes.at(-1), fault()]).toEqual([driver.writes.at(-50), null]);
  expect((await robot.step(action)).outcomes[0]).toBe(Outcome.running);
  expect((await robot.step(action.fill(NaN))).outcomes[0]).toBe(Outcome.faulted);
  await expect(robot.reset([1])).rejects.toThrow("The robot is stopped");
  await robot.close();
  await until(() => lines.some((line) => line.includes("too late")));
});

test.each([
  ["breaks", {}, (socket) => socket.terminate(), "its connection broke"],
  ["falls silent", { linkTimeoutSeconds: 1 }, (socket) => socket.pause(), "it was silent for 1 s"],
  ["carries nonsense", {}, (socket) => socket.send(Buffer.from([10, 200])), "not a Request"],
  ["carries too much", {}, (socket) => socket.send(Buffer.alloc(70_000)), "Max payload size"],
])("a link that %s latches a stop, which only an explicit rearm clears", async (_, options, spoil, message) => {
  const { url, fault } = await serveRobot(options);
  const { call, socket } = await connect(url);
  await call({ aim: packed(1.4, 0) });
  spoil(socket);
  expect((await until(fault)).message).toContain(message);
  socket.terminate();

  const next = await connect(url);
  await expect(next.call({ reset: { copies: [0], seeds: [0] } })).rejects.toThrow("The robot is stopped");
  await expect(next.call({ aim: packed(0, 0) })).rejects.toThrow("The robot is stopped");
  await next.call({ rearm: true });
  expect(fault()).toBeNull();
});

test("any client can stop the robot, and none can clear the operator's stop", async () => {
  const input = new PassThrough();
  const { url, fault } = await serveRobot({ input });
  const [commander, watcher] = [await connect(url), await connect(url)];
  await commander.call({ aim: packed(1, 0) });
  await watcher.call({ stop: true });
  expect(fault().message).toContain("asked for a stop");
  await commander.call({ rearm: true });

  input.write("stop\n");
  await until(fault);
  await expect(commander.call({ rearm: true })).rejects.toThrow("The operator stopped the robot");
  input.write("arm\n");
  await until(() => !fault());
  await commander.call({ aim: packed(NaN, 0) });
  await commander.call({ aim: packed(0, 0) }).catch(() => {});
  expect((await until(fault)).rule).toBe("invalid command");
});

test("it listens on loopback, wants the token, and refuses pages and malformed calls", async () => {
  const { url, driver } = await serveRobot();
  expect(url).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/);
  await expect(connect(url, { headers: {} })).rejects.toThrow("401");
  await expect(connect(url, { origin: "http://example.com" })).rejects.toThrow("403");
  await expect(openServed(url, { token: "not-the-right-token" })).rejects.toThrow("it refused the token");
  await expect(openServed(`${url}?token=${token}`, { token })).rejects.toThrow("The token goes in REINS_TOKEN");

  const { call, socket } = await connect(url);
  await expect(call({ aim: packed(1) })).rejects.toThrow("Expected 2 action values, found 1");
  await expect(call({ aim: Buffer.alloc(7) })).rejects.toThrow("found 7 bytes");
  await expect(call({ reset: { copies: [3], seeds: [0] } })).rejects.toThrow("from 0 to 0");
  await expect(call({ save: true })).rejects.toThrow('takes no "save"');
  expect(driver.writes).toEqual([]);
  await once(socket.close() ?? socket, "close");
});
