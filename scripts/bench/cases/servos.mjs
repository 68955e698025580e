// Six virtual servos at 1 Mbaud on a pseudo-terminal: the host's CPU time for a read and a write, and the rate that holds.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../../../dist/src/core/package.js";
import { startTeleoperation } from "../../../dist/src/index.js";
import { Gate } from "../../../dist/src/safety/gate.js";
import { loadRobot, openDriver } from "../../../dist/src/workflows/drivers.js";
import { pythonWith } from "../../python-tools.mjs";
import { inScratchFolder, inTurns } from "../harness.mjs";
import { withSimulation } from "../virtual-bus.mjs";

const rate = 200;
const cycles = 300;
const holdSeconds = 5;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));
const joints = [1, 2, 3, 4, 5, 6].map((id) => ({
  name: `j${id}`,
  id,
  position: [-2, 2],
  velocity: 0.3,
  acceleration: 5,
}));

async function ourCycleMicroseconds(file) {
  const robot = loadRobot(file);
  const driver = await openDriver(robot);
  while (!driver.state.stampSeconds.every(Number.isFinite)) await driver.read(0);
  const { command } = new Gate(robot.limits, { commandTimeoutSeconds: null }).arm(driver.state, 0);
  await driver.enable(command);
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  for (let done = 1; done <= cycles; done++) {
    await driver.read(done / rate);
    await driver.write(command);
    Atomics.wait(neverNotified, 0, 0, startMs + (1000 * done) / rate - performance.now());
  }
  const { user, system } = process.cpuUsage(startCpu);
  await driver.close();
  return (user + system) / cycles;
}

async function theirCycleMicroseconds(family, port) {
  const script = packagePath("scripts/bench/peers/servo_cycle.py");
  return Number(
    (await promisify(execFile)(await pythonWith("servo-sdks"), [script, family, port, cycles, rate])).stdout,
  );
}

/** Ticks a second that were on time and had a new reading from every servo, with all six moving behind the gate. */
async function heldRate(file, faultFolder) {
  const driver = await openDriver(loadRobot(file));
  const read = driver.read.bind(driver);
  let staleTicks = 0;
  driver.read = async (now) => {
    await read(now);
    if (driver.state.stampSeconds.some((stamp) => stamp !== now)) staleTicks++;
  };
  const run = await startTeleoperation({ robot: file, driver, arm: true, durationSeconds: holdSeconds, faultFolder });
  run.setTargets(Object.fromEntries(joints.map(({ name }) => [name, 2])));
  return ((await run.finished).ticks - staleTicks) / holdSeconds;
}

function measure(family, label, peer) {
  return inScratchFolder((folder) => {
    const file = join(folder, "robot.yaml");
    writeFileSync(file, JSON.stringify({ name: "six", rate, joints }));
    return withSimulation(file, family, async ({ robot, driver }) => {
      const [ours, theirs] = await inTurns([
        () => ourCycleMicroseconds(robot),
        () => theirCycleMicroseconds(family, driver.port),
      ]);
      const held = await heldRate(robot, folder);
      return [
        { name: `Six ${label} servos, CPU a cycle`, unit: "µs", ours, peer, theirs, atMost: 0.5 },
        {
          name: `Six ${label} servos, rate held`,
          unit: "Hz",
          ours: held,
          peer: "The rate asked for",
          theirs: rate,
          atLeast: 0.99,
        },
      ];
    });
  });
}

export default async function servos() {
  return [
    ...(await measure("feetech", "Feetech", "ftservo-python-sdk")),
    ...(await measure("dynamixel", "Dynamixel", "dynamixel-sdk")),
  ];
}
