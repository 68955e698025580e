import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { packagePath } from "../../src/core/package.js";
import { calibrate } from "../../src/workflows/calibrate.js";
import { readdressServo } from "../../src/workflows/readdress.js";
import { scratchFolder } from "../support/cli.js";
import { elbow, ServoRig, shoulder } from "./support.js";

const tick = (2 * Math.PI) / 4096;
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

function robotFile(type, robot) {
  const file = join(scratchFolder(), "arm.yaml");
  writeFileSync(file, stringify({ rate: 50, ...robot, name: "arm", driver: { type, port: "/", baud: 1_000_000 } }));
  return file;
}

const so101 = (type = "feetech") =>
  robotFile(type, {
    ...parse(readFileSync(packagePath("configs/robots/so101.yaml"), "utf8")),
    model: packagePath("configs/robots/so101.xml"),
  });

/** A person who follows the instructions: `zero` is where they think that is, and they sweep `share` of the travel. */
function person(rig, { zero = 0, shares = [1] } = {}) {
  const moveTo = (angleOf) =>
    new Promise((done) => {
      for (const servo of rig.servos) servo.handAngle = angleOf(servo.shaft);
      rig.wire.after(4.2, done);
    });
  const ask = async (instruction) => {
    ask.heard.push(instruction);
    if (instruction.includes("zero pose")) {
      const moved = moveTo(() => zero);
      rig.wire.passTo(rig.wire.seconds + 4.3);
      await moved;
    } else if (instruction.includes("both ends")) {
      const share = shares.shift();
      for (const end of [0, 1]) await moveTo(({ stops }) => share * stops[end]);
    }
  };
  ask.heard = [];
  return ask;
}

async function anglesOf(rig) {
  const driver = await rig.open();
  await driver.read(0);
  return [...driver.state.position];
}

describe.each(["feetech", "dynamixel"])("calibrating %s servos", (type) => {
  test.each([
    ["travel from 3900 over the seam to 700", 0, [-196, 700]],
    ["a zero pose at 4095", 4095, [-448, 448]],
    ["a zero pose at 0", 0, [-448, 448]],
  ])("%s spans 896 ticks, and the joint then moves across the seam with no jump", async (_, zeroCount, ends) => {
    const stops = ends.map((ticks) => ticks * tick);
    const rig = new ServoRig(type, robotFile(type, { joints: [{ ...shoulder, position: [-0.25, 0.6] }] }), {
      stops: [stops],
    });
    rig.servos[0].mount.zeroCount = zeroCount;
    const { joints } = await calibrate({ robot: rig.file, ask: person(rig), connect: rig.wire.connect });
    expect(joints.shoulder.range_max - joints.shoulder.range_min).toBe(896);
    expect(Math.abs(joints.shoulder.homing_offset)).toBeLessThanOrEqual(2047);

    rig.fault("restart shoulder");
    rig.fault("move shoulder 0");
    rig.wire.passTo(rig.wire.seconds + 1);
    for (const target of [-0.25, 0.6]) {
      expect((await rig.drive({ shoulder: target }, 1.5)).fault).toBeNull();
      expect(rig.shafts[0].angle).toBeCloseTo(target, 2);
    }
  });

  test("an SO-101 with its horns on at any angle gets the model's zeros, even from a sloppy zero pose", async () => {
    const rig = new ServoRig(type, so101(type), { uncalibrated: true, seed: 7 });
    expect((await rig.open()).spec.uncalibrated).toBe(true);
    const ask = person(rig, { zero: 0.1, shares: [0.6, 1] });
    await calibrate({ robot: rig.file, ask, connect: rig.wire.connect });
    expect(ask.heard.at(-1)).toMatch(/"shoulder_pan" moved 132° of the model's 220°/);
    expect(await anglesOf(rig)).toEqual(rig.shafts.map(({ angle }) => expect.closeTo(angle, 2)));
    expect((await rig.open()).spec.uncalibrated).toBe(false);
  });

  test("a new servo gets an id and a baud rate that outlast its power", async () => {
    const rig = new ServoRig(type, { joints: [shoulder] }, { baud: 57_600 });
    const result = await readdressServo({ port: "/", newId: 5, newBaud: 1_000_000, connect: rig.wire.connect });
    expect(result).toEqual({ type, id: 5, baud: 1_000_000 });
    rig.servos[0].restart();
    expect([...rig.servos[0].read(type === "feetech" ? 5 : 7, 2)]).toEqual([5, type === "feetech" ? 0 : 3]);
  });
});

test("with several servos connected, none is readdressed by guess or onto another's id", async () => {
  const { connect } = new ServoRig("feetech").wire;
  await expect(readdressServo({ port: "/", newId: 5, connect })).rejects.toThrow("Connect one servo only");
  await expect(readdressServo({ port: "/", id: 1, newId: 2, connect })).rejects.toThrow("Another servo has id 2");
});

test("a zero pose that disagrees with the hard stops changes nothing", async () => {
  const rig = new ServoRig("feetech", so101(), { uncalibrated: true });
  const calibrating = calibrate({ robot: rig.file, ask: person(rig, { zero: 0.8 }), connect: rig.wire.connect });
  await expect(calibrating).rejects.toThrow("Nothing was changed");
  expect(existsSync(join(rig.file, "../arm.calibration.json"))).toBe(false);
  expect(rig.register(0, 31, 2)).toBe(0);
});

test("a sweep that falls a little short says how far off the zero may be", async () => {
  const rig = new ServoRig("feetech", so101(), { uncalibrated: true });
  await calibrate({
    robot: rig.file,
    ask: person(rig, { shares: [0.96] }),
    connect: rig.wire.connect,
    report: rig.report,
  });
  expect(rig.reports.join()).toContain(`"shoulder_lift" moved less than the model's 200°, so its zero may be 4° off`);
});

test("torque is turned off only once the person has been told to support the robot", async () => {
  const rig = new ServoRig("feetech", robotFile("feetech", { joints: [shoulder] }));
  await rig.drive({}, 0.2);
  const ask = (instruction) => Promise.reject(new Error(instruction));
  await expect(calibrate({ robot: rig.file, ask, connect: rig.wire.connect })).rejects.toThrow("Support the robot");
  expect(rig.register(0, 40, 1)).toBe(1);
});

describe("a LeRobot calibration", () => {
  const leRobot = {
    shoulder: { id: 1, drive_mode: 0, homing_offset: -640, range_min: 765, range_max: 3465 },
    elbow: { id: 2, drive_mode: 0, homing_offset: 300, range_min: 900, range_max: 3100 },
  };

  async function imported() {
    const rig = new ServoRig("feetech", robotFile("feetech", { joints: [shoulder, elbow] }));
    const [from, lerobot] = ["theirs.json", "exported.json"].map((name) => join(rig.file, "..", name));
    writeFileSync(from, JSON.stringify(leRobot));
    const { file } = await calibrate({ robot: rig.file, from, lerobot, ask: person(rig), connect: rig.wire.connect });
    return { rig, file, lerobot };
  }

  test("is written to the servos as sign and magnitude, and exported unchanged", async () => {
    const { rig, file, lerobot } = await imported();
    rig.servos[0].restart();
    expect([31, 9, 11].map((address) => rig.register(0, address, 2))).toEqual([0x800 + 640, 765, 3465]);
    expect(readJson(lerobot)).toEqual(leRobot);
    expect(readJson(file)).toEqual({ version: 1, joints: leRobot });
  });

  test("has its zero in the middle of its range, and its offset is not applied twice", async () => {
    const { rig, file } = await imported();
    writeFileSync(file, JSON.stringify(leRobot));
    rig.fault(`move shoulder ${(3465 - 640 - 2048) * tick}`);
    rig.wire.passTo(rig.wire.seconds + 2);
    expect(rig.register(0, 56, 2)).toBe(3465);
    expect((await anglesOf(rig))[0]).toBeCloseTo(2.07, 2);
  });

  test.each([
    [
      { ...leRobot, elbow: { ...leRobot.elbow, homing_offset: 12 } },
      /elbow: the file has offset 12.*servo 2 has offset 300/,
    ],
    [{ shoulder: leRobot.shoulder }, /"elbow" is missing/],
    [{ ...leRobot, elbow: { ...leRobot.elbow, id: 3 } }, /3 here, but 2 in the robot file/],
    [{ version: 2, joints: leRobot }, /reads version 1, not 2/],
  ])("that does not fit is refused (case %#)", async (contents, message) => {
    const { rig, file } = await imported();
    writeFileSync(file, JSON.stringify(contents));
    await expect(rig.open()).rejects.toMatchObject({ exitStatus: 2, message: expect.stringMatching(message) });
  });
});
