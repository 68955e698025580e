import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { encodePng } from "../../adapters/cameras/png.js";
import { adapterVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { serve } from "../../dist/src/index.js";
import { packagePath } from "../../src/core/package.js";
import { FakeDriver, twoLink } from "../support/fake-robot.js";
import { connect, serveReach, serveRobot, so101, so101Home, token, until, withToken } from "./support.js";

/** Runs Python with the client on its path, and the addresses as `urls`. Returns what it printed, as JSON. */
async function python(code, ...urls) {
  const preamble = "import json, sys, numpy as np; from reins_client import *; urls = sys.argv[1:]\n";
  const env = { ...withToken.env, PYTHONPATH: packagePath("adapters/python-client") };
  const interpreter = pythonIn(await adapterVenv("simulation", {}));
  const { stdout } = await promisify(execFile)(interpreter, ["-c", preamble + code, ...urls], { env });
  return JSON.parse(stdout);
}

test("Gymnasium's check_env passes on a simulation, a robot with a task and a robot with none", async () => {
  const pendulum = await serve("Pendulum-v1", { listen: 0, token });
  onTestFinished(() => pendulum.close());
  const robots = [await serveReach(), await serveRobot()];
  const [served, local] = await python(
    `
import gymnasium
from gymnasium.utils.env_checker import check_env
for url in urls:
    with ReinsEnv(url) as env:
        check_env(env)

def play(env):
    first, _ = env.reset(seed=7)
    steps = [env.step(np.array([1.5], np.float32)) for _ in range(200)]
    return [first.tolist(), steps[-1][0].tolist(), round(steps[0][1], 4), steps[-2][2:4], steps[-1][2:4]]
print(json.dumps([play(ReinsEnv(urls[0])), play(gymnasium.make("Pendulum-v1"))]))`,
    pendulum.url,
    ...robots.map(({ url }) => url),
  );
  expect(served).toEqual(local);
  expect(robots.map(({ fault }) => fault())).toEqual([null, null]);
});

test("an SO-101 has LeRobot's names, degrees and gripper percentage, and a killed client stops it", async () => {
  // The gripper's hard stops are at -10 and 100 degrees.
  const driver = new FakeDriver([...so101Home.slice(0, 5), Math.PI / 4]);
  const { url, fault } = await serveRobot({ robot: so101, driver });
  const { type, first, held } = await python(
    `
import os, time
arm = Joints(urls[0])
first = arm.observe()
while abs(arm.observe()["shoulder_pan.pos"] - 30) > 0.01:
    arm.send({"shoulder_pan.pos": 30})
    time.sleep(0.01)
print(json.dumps({"type": arm.robot_type, "first": first, "held": arm.send({"wrist_roll.pos": -720})}), flush=True)
os._exit(0)`,
    url,
  );
  const joints = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"];
  expect([type, Object.keys(first)]).toEqual(["so_follower", joints.map((joint) => `${joint}.pos`)]);
  expect(Object.values(first)).toEqual([0, -34.377, 34.377, 34.377, 0, 50].map((value) => expect.closeTo(value, 2)));
  expect(held["wrist_roll.pos"]).toBeCloseTo((-2.69 * 180) / Math.PI);
  expect(driver.writes.at(-1).slice(0, 2)).toEqual([expect.closeTo(Math.PI / 6, 3), expect.closeTo(-0.6, 3)]);
  expect((await until(fault)).message).toContain("was lost");
  expect((await (await connect(url)).call({ observe: true })).transition.fault).toContain("was lost");
});

test("a stop truncates the episode and says why, and rearm clears it", async () => {
  const { url, fault } = await serveRobot();
  const code = `
env = ReinsEnv(urls[0])
env.reset()
env.stop()
stopped = env.step(np.zeros(2))[2:]
env.rearm()
env.reset()
print(json.dumps([stopped, env.step(np.zeros(2))[2:]]))`;
  expect(await python(code, url)).toEqual([
    [false, true, { fault: expect.stringContaining("asked for a stop") }],
    [false, false, {}],
  ]);
  await (await connect(url)).call({ open: { commands: true } });
  expect(fault()).toBeNull();
});

test("observations can hold pictures, and a camera that falls silent fails the call", async () => {
  const bridge = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const data = Buffer.from(encodePng({ width: 2, height: 1, rgb: Uint8Array.of(255, 0, 0, 1, 2, 3) }));
  const msg = { header: { stamp: { sec: 1, nanosec: 0 } }, format: "png", data: data.toString("base64") };
  const message = JSON.stringify({ op: "publish", topic: "/wrist", msg });
  const filming = setInterval(() => bridge.clients.forEach((client) => client.send(message)), 50);
  onTestFinished(() => [clearInterval(filming), bridge.close()]);
  await once(bridge, "listening");
  const wrist = { type: "ros", topic: "/wrist", url: `ws://127.0.0.1:${bridge.address().port}` };
  const { url } = await serveRobot({ robot: { ...twoLink, cameras: { wrist } } });

  const code = `
from gymnasium.utils.env_checker import check_env
with ReinsEnv(urls[0], cameras=True) as env:
    check_env(env)
    print(json.dumps([env.reset()[0]["pixels"]["wrist"].tolist(), Joints(urls[0]).observe()["wrist"].tolist()]))`;
  const picture = [
    [
      [255, 0, 0],
      [1, 2, 3],
    ],
  ];
  expect(await python(code, url)).toEqual([picture, picture]);

  const { call } = await connect(url);
  await call({ open: { pictures: true } });
  clearInterval(filming);
  const failure = await until(() => call({ observe: true }).then(() => null, String));
  expect(failure).toContain('Camera "wrist" has failed');
});
