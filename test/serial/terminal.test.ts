import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { adapterVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { openLink } from "../../adapters/serial/port.js";
import { packagePath } from "../../src/core/package.js";
import { loadRobot, openDriver } from "../../src/workflows/drivers.js";
import { startSimulation } from "../../src/workflows/simulate.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { elbow, shoulder } from "./support.js";

// These run on the real clock, so the robot is slow and patient enough for a loaded machine.
const patient = { name: "two-link", rate: 10, staleSeconds: 10, joints: [shoulder, elbow] };
const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 50 });

function robotFile(robot) {
  const file = join(scratchFolder(), "robot.yaml");
  writeFileSync(file, stringify(robot));
  return file;
}

test.each([
  ["feetech", {}],
  ["dynamixel", { watchdog: 2.5 }],
])("a plain robot file drives %s servos that share no code with Reins", async (type, extra) => {
  const python = pythonIn(await adapterVenv("simulation", {}));
  const servos = spawn(python, [packagePath("test/fixtures/serial/bare_servos.py"), type], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void servos.kill());
  const lines = createInterface({ input: servos.stdout })[Symbol.asyncIterator]();
  const port = (await lines.next()).value;
  const file = robotFile({ ...patient, driver: { type, port, baud: 1_000_000, ...extra } });

  const { child, finished } = startReins(["teleop", "--robot", file, "--source", "stdin", "--arm", "--json"]);
  onTestFinished(() => void child.kill());
  void finished.then(() => servos.stdin.end());
  child.stdin.write(`${JSON.stringify({ shoulder: Math.PI / 16, elbow: -Math.PI / 16 })}\n`);
  let ticks;
  for await (ticks of lines) if (ticks === "2176 1920" && child.stdin.writable) child.stdin.end();
  expect(await finished).toMatchObject({ status: 0, json: { fault: null } });
  expect(ticks).toBe(`${2048 + 128} ${2048 - 128}`);
});

test("a port is locked while open, shows an unplugging at once, and comes back by itself", async () => {
  const simulation = await startSimulation({ robot: patient });
  onTestFinished(simulation.close);
  const driver = await openDriver(loadRobot(simulation.robot));
  onTestFinished(() => driver.close());
  await expect(openLink(simulation.driver.port, 1_000_000)).rejects.toThrow("another program is using it");

  const trouble = async () => {
    await driver.read(performance.now() / 1000);
    return driver.state.fault?.message ?? "none";
  };
  simulation.inject("unplug");
  await eventually(trouble).toContain("is gone");
  simulation.inject("plug");
  await eventually(trouble).toBe("none");
});

test("reins sim serves the SO-101 with hidden changes, takes faults as it runs, and tidies up", async () => {
  const so101 = parse(readFileSync(packagePath("configs/robots/so101.yaml"), "utf8"));
  const file = robotFile({ ...so101, model: packagePath("configs/robots/so101.xml"), rate: 10 });
  const { child, output, finished } = startReins(["sim", "--robot", file, "--offset", "shoulder_pan 0.1", "--json"]);
  onTestFinished(() => void child.kill());
  await eventually(() => output.stdout + output.stderr).toMatch(/"robot".*\n/);
  const { robot } = JSON.parse(output.stdout);
  const driver = await openDriver(loadRobot(robot));
  onTestFinished(() => driver.close());
  const measure = async (quantity, joint) => {
    await driver.read(performance.now() / 1000);
    return driver.state[quantity][joint];
  };
  await eventually(() => measure("position", 0)).toBeCloseTo(-0.1, 2);

  // At home the tip is 0.155 m ahead of the wrist's axis, and 0.6 rad below level. The servo's stiffness is 30 N m/rad.
  const level = await measure("position", 3);
  child.stdin.write("payload 1 kg\ngain wrist_flex 0.5\nnonsense\n");
  await eventually(async () => (await measure("position", 3)) - level).toBeCloseTo(
    (9.81 * 0.155 * Math.cos(0.75)) / 15,
    1,
  );
  await eventually(() => output.stderr).toContain('There is no fault "nonsense"');

  await driver.close();
  child.kill("SIGTERM");
  expect((await finished).status).toBe(0);
  expect(existsSync(robot)).toBe(false);
});

test("a fault that cannot be understood is bad input", async () => {
  const { status, stderr } = await reins(["sim", "--robot", robotFile(patient), "--gain", "elbw 0.5"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining('"elbow"')]);
});
