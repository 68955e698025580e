import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { twoLink } from "../support/fake-robot.js";

function robotFolder() {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "arm.yaml"), JSON.stringify({ ...twoLink, driver: { type: "mujoco" }, deadlineSeconds: 10 }));
  return cwd;
}

/** Resolves once it is armed. It has a process group of its own, as a terminal's job does. */
async function startTeleop() {
  const cwd = robotFolder();
  const started = startReins(["teleop", "--robot", "arm.yaml", "--source", "stdin", "--json"], { cwd, detached: true });
  await expect.poll(() => started.output.stderr, { timeout: 100_000 }).toContain("Armed");
  return { cwd, ...started };
}

test("teleop ends with its input, and reports its timing", async () => {
  const { child, finished } = await startTeleop();
  child.stdin.end('{"shoulder": 0.5}\n');
  const { status, json } = await finished;
  const number = expect.any(Number);
  expect(json).toMatchObject({
    missedDeadlines: number,
    latenessUs: { p50: number, p99: number, max: number },
    fault: null,
  });
  expect(json.ticks).toBeGreaterThan(0);
  expect(status).toBe(0);
});

test("a stop by the gate exits with 3 though the input is still open, and leaves a record", async () => {
  const { child, finished, cwd } = await startTeleop();
  child.stdin.write('{"elbow": NaN}\n');
  const { status, json, stderr } = await finished;
  expect([status, json.fault.rule, json.fault.joint]).toEqual([3, "invalid command", "elbow"]);
  expect(stderr).toContain(json.faultRecord);
  expect(readdirSync(cwd)).toEqual(["arm.yaml", expect.stringMatching(/^reins-fault-.*jsonl$/)]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s to the whole job is a stop, not a kill", async (signal) => {
  const { child, finished } = await startTeleop();
  process.kill(-Number(child.pid), signal);
  const { status, json } = await finished;
  expect([status, json.fault.rule]).toEqual([3, "operator"]);
  expect(json.fault.message).toContain(signal);
});

test("an uncaught error in the caller's program brakes the robot before the process ends", async () => {
  const url = (path) => JSON.stringify(pathToFileURL(packagePath("dist/src", path)));
  const program = `
    import { createRobotState } from ${url("core/driver.js")};
    import { startTeleoperation } from ${url("workflows/teleoperate.js")};
    const state = createRobotState(2);
    const speeds = [];
    let seconds = 0;
    const clock = { now: () => seconds, wakeAt: (at, wake) => setImmediate(() => wake((seconds = at))) };
    const driver = {
      spec: { type: "fake", physical: false, measures: ["position"], commandTimeoutSeconds: null },
      state,
      read: (now) => void state.stampSeconds.fill(now),
      async enable() {},
      write({ values, velocities }) {
        state.position.set(values);
        if (speeds.push(velocities[0]) === 20) setImmediate(() => { throw new Error("a bug elsewhere"); });
      },
      close: async () => console.log(JSON.stringify(speeds)),
    };
    state.position.fill(0);
    (await startTeleoperation({ robot: ${JSON.stringify(twoLink)}, driver, clock })).setTargets({ shoulder: 1.4 });`;
  const running = promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], {
    cwd: scratchFolder(),
  });
  const { code, stdout, stderr } = await running.catch((error) => error);
  expect([code, stderr]).toEqual([1, expect.stringContaining("a bug elsewhere")]);
  // From 1 rad/s at 8 rad/s², braking takes six ticks of 20 ms.
  const speeds = JSON.parse(stdout).slice(19);
  expect(speeds.filter((speed) => speed > 0 && speed < 0.999).length).toBeGreaterThanOrEqual(6);
  expect(speeds.at(-1)).toBe(0);
});

test("release turns output off, and bad flags exit with 2", async () => {
  const cwd = robotFolder();
  expect(await reins(["release", "--robot", "arm.yaml", "--json"], { cwd })).toMatchObject({
    status: 0,
    json: { released: true },
  });
  const { status, stderr } = await reins(["run", "policy.onnx", "--robot", "arm.yaml", "--goal", "0.2;0"], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringContaining("commas")]);
});
