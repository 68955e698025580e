import { dirname } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadPolicy, openLiveRobot, releaseRobot, startRecording, startRun } from "../../src/index.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { write } from "../robot/support.js";
import { serveIdeal } from "../ros/support.js";
import { reins } from "../support/cli.js";
import { twoLink } from "../support/fake-robot.js";
import { eventually, followingPolicy, runService } from "./support.js";

test("the command line drives a service, which has its robot to itself and is disarmed after a crash", async () => {
  const { file, state } = await serveIdeal({}, { ...twoLink, deadlineSeconds: 10, latencySeconds: 2 });
  const files = {
    "arm.yaml": stringify(file),
    "a.onnx": await followingPolicy(1),
    "b.onnx": await followingPolicy(-1),
  };
  const cwd = dirname(write(files));
  const start = () => runService(["a.onnx", "--robot", "arm.yaml", "--state", "state"], { cwd });
  const order = (...words) => reins(["service", ...words, "--state", "state", "--json"], { cwd });
  const reaches = (angle) => eventually(() => expect(state.position[0]).toBeCloseTo(angle, 2));

  const first = await start();
  expect(await order("goal", "-0.4,0.2,0.5")).toMatchObject({ status: 0, json: { phase: "disarmed" } });
  expect(await order("arm")).toMatchObject({ status: 0 });
  await reaches(0.2);
  expect(await order("swap", "arm.yaml")).toMatchObject({ status: 2, stderr: expect.stringContaining("old policy") });
  expect(await order("swap", "b.onnx")).toMatchObject({ status: 0 });
  await reaches(-0.2);

  const robot = { ...file, driver: { ...file.driver, url: file.driver.url.replace("127.0.0.1", "localhost") } };
  const [options, policy] = [{ robot, arm: true, source: "stdin" }, await loadPolicy(`${cwd}/a.onnx`)];
  for (const rival of [
    () => startRun(policy, options),
    () => startTeleoperation(options),
    () => startRecording({ ...options, out: `${cwd}/recording`, task: "wave" }),
    () => openLiveRobot(policy.spec, options),
    () => releaseRobot(options),
  ]) {
    await expect(rival()).rejects.toThrow("Another Reins process commands /forward_position_controller/commands");
  }

  first.child.kill("SIGKILL");
  await first.finished;
  const second = await start();
  expect((await order("status")).json).toMatchObject({ phase: "disarmed", applied: [null, null] });
  expect((await order("stop")).json).toMatchObject({ phase: "stopped" });
  second.child.kill("SIGTERM");
  expect((await second.finished).status).toBe(0);
  expect(second.logs()).toContainEqual({ time: expect.any(String), level: "info", event: "order", message: "stop" });
  expect(state.position[0]).toBeCloseTo(-0.2, 2);
});
