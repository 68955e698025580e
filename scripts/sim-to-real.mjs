// node scripts/sim-to-real.mjs NOMINAL_POLICY [RETRAINED_POLICY]: identifies a virtual serial SO-101 that has hidden
// changes, retrains the reach task on the fit unless that policy is given, and scores both there on 100 goals.
// The Feetech driver and the virtual servos share a clock that jumps, so the machine's load changes nothing.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { formatCalibration } from "../dist/adapters/serial/servos/calibration-file.js";
import { openServoDriver } from "../dist/adapters/serial/servos/driver.js";
import { families, parseJoints } from "../dist/adapters/serial/servos/settings.js";
import { prepareFault } from "../dist/adapters/serial/virtual/faults.js";
import { Shaft } from "../dist/adapters/serial/virtual/mechanism.js";
import { VirtualRobot } from "../dist/adapters/serial/virtual/robot.js";
import { packagePath } from "../dist/src/core/package.js";
import { startIdentification, startRun, train } from "../dist/src/index.js";
import { startingPose } from "../dist/src/robot/simulated/simulated-driver.js";
import { loadRobot } from "../dist/src/workflows/drivers.js";
import { describeFit } from "../dist/src/workflows/identify.js";
import { openMechanism } from "../dist/src/workflows/servo-mechanism.js";
import { hardStopsOf, servoSettingsOf } from "../dist/src/workflows/servo-settings.js";
import { inScratchFolder } from "./bench/harness.mjs";

const hidden = ["delay 60 ms", "payload 100 g", "gain 0.5", "backlash 1 deg"];
const stepSeconds = 0.004;
const [nominal, given] = process.argv.slice(2);
if (!nominal) {
  console.error("Usage: node scripts/sim-to-real.mjs NOMINAL_POLICY [RETRAINED_POLICY]");
  process.exit(2);
}

/** Both the link to a virtual robot and its clock. */
function wireTo(virtual) {
  let [seconds, stepped, isOpen] = [0, 0, true];
  async function passTo(until) {
    for (; isOpen && stepped + stepSeconds <= until; stepped += stepSeconds) await virtual.advance(stepSeconds);
    seconds = Math.max(seconds, until);
  }
  const [now, nothing] = [() => seconds, () => {}];
  return {
    name: "the wire",
    baud: 1_000_000,
    lost: null,
    now,
    nowSeconds: now,
    dropUnsent: nothing,
    sleep: nothing,
    close: async () => (isOpen = false),
    send: (bytes) => virtual.bus.receive(bytes, seconds, 1_000_000),
    take: () => virtual.bus.transmit(seconds),
    wait: async (deadline) => (seconds = Math.max(seconds, Math.min(deadline, virtual.bus.nextSeconds))),
    wakeAt: (until, wake) =>
      setImmediate(() => void passTo(until).then(wake, (error) => isOpen && Promise.reject(error))),
  };
}

async function onArm(folder, changes, start) {
  const calibration = join(folder, "calibration.json");
  const written = parse(readFileSync(packagePath("configs/robots/so101.yaml"), "utf8"));
  const model = packagePath("configs/robots/so101.xml");
  const robot = { ...written, ...changes, model, driver: { type: "feetech", port: "/", baud: 1_000_000, calibration } };
  const file = loadRobot(robot);
  const joints = parseJoints(file, families.feetech, hardStopsOf(file));
  const shafts = startingPose(file.limits).map((angle, joint) => new Shaft(angle, joints[joint].stops ?? undefined));
  const virtual = new VirtualRobot(families.feetech, joints, await openMechanism(file, shafts, {}));
  try {
    writeFileSync(calibration, formatCalibration(virtual.calibration));
    for (const line of hidden) prepareFault(line, virtual)();
    const clock = wireTo(virtual);
    const driver = await openServoDriver(servoSettingsOf(file), async () => clock);
    return await (
      await start({ robot, driver, clock, arm: true, faultFolder: folder })
    ).finished;
  } finally {
    await virtual.mechanism.close();
  }
}

await inScratchFolder(async (folder) => {
  const experiment = packagePath("configs/experiments/so101-reach.yaml");
  const fit = await onArm(folder, {}, (arm) => startIdentification({ ...arm, experiment, out: join(folder, "fit") }));
  console.log(describeFit(fit));
  const retrained = given ?? (await train(fit.experiment, { out: join(folder, "run") })).policy;
  const { latencySeconds } = fit;
  const runs = await Promise.all(
    [nominal, retrained].map((policy) =>
      onArm(folder, { latencySeconds }, (arm) => startRun(policy, { ...arm, randomGoals: 100 })),
    ),
  );
  runs.forEach(({ successRate, fault }, at) => {
    const stop = fault ? `. Stopped: ${fault.message}` : "";
    console.log(`${["Nominal", "Retrained"][at]}: ${Math.round(100 * successRate)} of 100 goals${stop}`);
  });
  if (!(runs[1].successRate >= 0.9)) process.exitCode = 1;
});
