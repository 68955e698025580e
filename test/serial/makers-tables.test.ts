// Each case follows a line in a maker's control table, or in LeRobot's source.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { VirtualServo } from "../../adapters/serial/virtual/servo.js";
import { calibrate } from "../../src/workflows/calibrate.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { releaseServos } from "../../src/workflows/servo-driver.js";
import { scratchFolder } from "../support/cli.js";
import { elbow, ServoRig, shoulder } from "./support.js";

const tick = (2 * Math.PI) / 4096;
const jaw = { ...shoulder, gripper: { closes: "low" } };

/** A robot of one joint, whose servo left the factory or another program with these registers. */
function rigWith(type, registers, robot = {}) {
  const rig = new ServoRig(type, { joints: [shoulder], ...robot });
  rig.servos[0] = new VirtualServo(rig.servos[0].family, rig.shafts[0], { id: 1, ...registers });
  return rig;
}

function calibrationFile(entry) {
  const path = join(scratchFolder(), "lerobot.json");
  const wholeTurn = { id: 1, drive_mode: 0, homing_offset: 0, range_min: 0, range_max: 4095 };
  writeFileSync(path, JSON.stringify({ shoulder: { ...wholeTurn, ...entry } }));
  return path;
}

// The series is at address 3 and the version at 4.
test.each([
  ["an HLS servo, whose motor would be reversed", 10, 18],
  ["an SM8512BL", 8, 44],
  ["an SCS0009", 5, 4],
  ["an SCS225", 9, 35],
])("%s is refused", async (_, series, version) => {
  const rig = rigWith("feetech", { model: series + 256 * version });
  await expect(rig.open()).rejects.toThrow("Reins drives Feetech's STS");
});

test.each([
  ["feetech", "STS3032", 9 + 256 * 2],
  ["dynamixel", "XW540-H260", 1310],
])("a %s %s is driven", async (type, _, model) => {
  expect((await rigWith(type, { model }).drive({ shoulder: 0.2 }, 0.5)).fault).toBeNull();
});

test("an XL430, which has no register at 38, is never asked for it", async () => {
  const rig = rigWith("dynamixel", { model: 1060 });
  await rig.open();
  const addresses = rig.wire.sent.map(({ bytes }) => bytes[8]);
  expect(addresses).toContain(44);
  expect(addresses).not.toContain(38);
});

test.each([
  ["feetech", 48],
  ["dynamixel", 100],
])("a %s gripper's cap never exceeds the limit that is saved in it", async (type, address) => {
  const rig = rigWith(type, { topEffort: 300 }, { joints: [jaw] });
  expect((await rig.drive({}, 0.2)).fault).toBeNull();
  expect(rig.register(0, address, 2)).toBe(300);
});

test("a Dynamixel keeps a voltage error after a dip, which is not blamed on the supply as it is now", async () => {
  const rig = new ServoRig("dynamixel");
  for (const fault of ["volts 8", "volts 12"]) rig.fault(fault);
  expect((await rig.drive({}, 1)).fault.message).toMatch(/a voltage error, and its supply now reads 12.0 V/);
});

describe("LeRobot's calibration of a Koch arm", () => {
  test.each([
    ["dynamixel", 1, 1],
    ["feetech", 0b1100, -1],
  ])("drive_mode 1 on a %s with options %i makes rising ticks count %i", async (type, options, sign) => {
    const rig = rigWith(type, { options }, { driver: { calibration: calibrationFile({ drive_mode: 1 }) } });
    rig.fault(`move shoulder ${300 * tick}`);
    rig.wire.passTo(1);
    const driver = await rig.open();
    await driver.read(0);
    expect(driver.state.position[0]).toBeCloseTo(sign * 300 * tick, 2);
  });

  test("may have an offset past half a turn, which a Feetech servo cannot hold", async () => {
    const driver = { calibration: calibrationFile({ homing_offset: -2300 }) };
    const koch = await rigWith("dynamixel", { mode: 4, homingOffset: -2300 }, { driver }).open();
    expect(koch.spec.uncalibrated).toBe(false);
    await expect(rigWith("feetech", {}, { driver }).open()).rejects.toThrow("takes ±2047, not -2300");
  });

  test.each([0, 1])("is written with the servo's own Drive Mode of %i", async (options) => {
    const calibration = calibrationFile({});
    const rig = rigWith(
      "dynamixel",
      { options },
      { driver: { calibration }, joints: [{ ...shoulder, reversed: !options }] },
    );
    const ask = async (instruction) => {
      if (!instruction.includes("both ends")) return;
      rig.fault("move shoulder 0.5");
      await new Promise((done) => rig.wire.after(0.5, done));
    };
    await calibrate({ robot: rig.file, ask, connect: rig.wire.connect });
    expect(JSON.parse(readFileSync(calibration, "utf8")).shoulder.drive_mode).toBe(options);
  });
});

describe.each([
  ["feetech", 40],
  ["dynamixel", 64],
])("releasing %s servos", (type, torque) => {
  async function release(change) {
    const rig = new ServoRig(type);
    await rig.drive({}, 0.2);
    const robot = loadRobot({ ...rig.file, ...change(rig) });
    const error = await releaseServos(robot, {}, rig.wire.connect).catch((thrown) => thrown);
    return { error, torques: [0, 1].map((servo) => rig.register(servo, torque, 1)) };
  }

  test("turns off those that answer, and names the others", async () => {
    const { error, torques } = await release(() => ({
      joints: [{ ...shoulder, name: "lost", id: 9 }, shoulder, elbow],
    }));
    expect(torques).toEqual([0, 0]);
    expect(error.message).toMatch(/Torque is off on ids 1, 2\..*may still be on for id 9/);
  });

  test("needs neither the right calibration nor a fast link", async () => {
    const result = await release((rig) => {
      rig.fault("latency 30 ms");
      return { driver: { ...rig.file.driver, calibration: calibrationFile({ homing_offset: 5 }) } };
    });
    expect(result).toEqual({ error: undefined, torques: [0, 0] });
  });
});
