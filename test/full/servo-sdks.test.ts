import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { packagePath } from "../../src/core/package.js";
import { loadRobot, openDriver } from "../../src/workflows/drivers.js";
import { startSimulation } from "../../src/workflows/simulate.js";
import { elbow, shoulder } from "../serial/support.js";

test.each([
  ["feetech", { model: 777, speed: -300 }],
  ["dynamixel", { model: 1020, speed: -20, errorForSettingUnderTorque: 7, fast: [2304, 1792] }],
])("the %s SDK pings, reads and moves the virtual bus, and our driver sees the same", async (as, own) => {
  const python = await pythonWith("servo-sdks");
  const simulation = await startSimulation({ robot: { name: "arm", rate: 10, joints: [shoulder, elbow] }, as });
  onTestFinished(simulation.close);
  const script = packagePath("test/fixtures/serial/makers_sdks.py");
  const { stdout } = await promisify(execFile)(python, [script, as, simulation.driver.port]);
  expect(JSON.parse(stdout)).toEqual({ ...own, start: 2048, volts: 12, single: 1800, together: [2304, 1792] });

  const driver = await openDriver(loadRobot(simulation.robot));
  onTestFinished(() => driver.close());
  const pose = async () => {
    await driver.read(0);
    return [...driver.state.position];
  };
  await expect.poll(pose, { timeout: 30_000 }).toEqual([expect.closeTo(Math.PI / 8), expect.closeTo(-Math.PI / 8)]);
});
