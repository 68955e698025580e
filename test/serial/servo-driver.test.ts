import { describe, expect, test } from "vitest";
import { loadRobot } from "../../src/workflows/drivers.js";
import { releaseRobot } from "../../src/workflows/release.js";
import { driverContract } from "../support/driver-contract.js";
import { elbow, ServoRig, shoulder, wheel } from "./support.js";

const tick = (2 * Math.PI) / 4096;
const gripper = { name: "jaw", id: 6, position: [0, 1], velocity: 2, acceleration: 20, gripper: { closes: "low" } };

/** From the makers' tables: each register's address and size, and where a request has its instruction. */
const tables = {
  feetech: {
    torque: [40, 1],
    goal: [42, 2],
    speed: [46, 2],
    cap: [48, 2],
    speedUnit: tick,
    fullCap: 1000,
    instructionAt: 4,
  },
  dynamixel: {
    torque: [64, 1],
    goal: [116, 4],
    speed: [112, 4],
    cap: [100, 2],
    speedUnit: 0.023969,
    fullCap: 885,
    instructionAt: 7,
  },
};

describe.each(Object.entries(tables))("%s", (type, { torque, goal, speed, cap, speedUnit, fullCap, instructionAt }) => {
  const sentWith = (rig, ...codes) => rig.wire.sent.filter(({ bytes }) => codes.includes(bytes[instructionAt]));
  const writes = (rig) => sentWith(rig, 0x03, 0x83);

  driverContract("The driver", async () => {
    const rig = new ServoRig(type, { joints: [shoulder, { ...elbow, reversed: true }, wheel] });
    return { driver: await rig.open(), limits: loadRobot(rig.file).limits, clock: rig.wire };
  });

  test("with no calibration, zero is tick 2048 and a turn is 4096 ticks", async () => {
    const rig = new ServoRig(type, { joints: [shoulder, { ...elbow, reversed: true }] });
    expect((await rig.drive({ shoulder: Math.PI / 4, elbow: Math.PI / 8 }, 2)).fault).toBeNull();
    expect([rig.register(0, ...goal), rig.register(1, ...goal)]).toEqual([2048 + 512, 2048 - 256]);
  });

  test("without leave to move, nothing is written", async () => {
    const rig = new ServoRig(type);
    expect((await rig.drive({ shoulder: 1 }, 1, { arm: false })).sent).toBe(false);
    expect(writes(rig).length).toBe(0);
  });

  test("a tick is one sync read and one sync write", async () => {
    const rig = new ServoRig(type);
    await rig.drive({ shoulder: 1 }, 3);
    const second = rig.wire.sent.filter(({ seconds }) => seconds >= 1).slice(0, 100);
    expect(second.at(-1).seconds - second[0].seconds).toBeCloseTo(0.99, 1);
    expect([0x82, 0x83].map((code) => second.filter(({ bytes }) => bytes[instructionAt] === code).length)).toEqual([
      50, 50,
    ]);
  });

  test("before torque comes on, the goal is the present position, and the speed limit and a gripper's cap are set", async () => {
    const rig = new ServoRig(type, { joints: [shoulder, gripper] }, { angles: [952 * tick, 0.5] });
    rig.servos[0].write(goal[0], Uint8Array.of(500 & 0xff, 500 >> 8));
    rig.servos[0].write(torque[0], Uint8Array.of(0));
    let first;
    const send = rig.wire.send.bind(rig.wire);
    rig.wire.send = (bytes) => {
      send(bytes);
      if (!rig.register(0, ...torque) && !rig.register(1, ...torque)) return;
      first ??= {
        goal: rig.register(0, ...goal),
        speed: rig.register(0, ...speed) * speedUnit,
        cap: rig.register(1, ...cap) / fullCap,
      };
    };
    await rig.drive({}, 0.5);
    expect(first).toEqual({ goal: 3000, speed: expect.closeTo(1, 1), cap: expect.closeTo(0.5, 2) });
    expect(rig.shafts[0].angle).toBeCloseTo(952 * tick, 2);
  });

  test("a normal end leaves the arm holding, and a release turns torque off", async () => {
    const rig = new ServoRig(type);
    await rig.drive({ shoulder: 0.3 }, 1);
    rig.wire.passTo(rig.wire.seconds + 5);
    expect(rig.register(0, ...torque)).toBe(1);
    expect((await rig.drive({ shoulder: 0 }, 1)).fault).toBeNull();
    await releaseRobot({ robot: rig.file, driver: await rig.open() });
    expect([0, 1].map((servo) => rig.register(servo, ...torque))).toEqual([0, 0]);
  });

  test.each([1, 2, 3, 4])("garbled, lost, late and split replies are retried and counted (seed %i)", async (seed) => {
    const rig = new ServoRig(type, {}, { seed });
    for (const fault of ["garble 5%", "drop 5%", "late 2%", "split 50%"]) rig.fault(fault);
    expect(await rig.drive({ shoulder: 1, elbow: -0.5 }, 3)).toMatchObject({ fault: null, missedDeadlines: 0 });
    expect(rig.shafts.map(({ angle }) => angle)).toEqual([expect.closeTo(1, 2), expect.closeTo(-0.5, 2)]);
    expect(rig.reports.at(-1)).toMatch(/damaged: \d+ from id \d, \d+ from id \d/);
  });

  test("a missing value is stale, never zero or a neighbour's", async () => {
    const rig = new ServoRig(type, {}, { angles: [0.5, -0.7] });
    const driver = await rig.open();
    await driver.read(0);
    for (const fault of ["late 40%", "drop 30%", "split 100%"]) rig.fault(fault);
    let staleCount = 0;
    for (let now = 1; now <= 200; now++) {
      rig.wire.passTo(rig.wire.seconds + 0.01);
      await driver.read(now);
      expect([...driver.state.position]).toEqual([expect.closeTo(0.5, 2), expect.closeTo(-0.7, 2)]);
      staleCount += driver.state.stampSeconds.filter((stamp) => stamp < now).length;
    }
    expect(staleCount).toBeGreaterThan(10);
  });

  test("a reply that comes after its retry is not taken for the next register's", async () => {
    const rig = new ServoRig(type);
    rig.fault("latency 100 ms");
    rig.file.rate = 2;
    await rig.open();
    expect(rig.reports).toEqual([]);
  });

  test.each([
    ["silence", /ids 1, 2/],
    ["unplug", /unplugged/],
  ])("%s latches a stop, and nothing moves on the bus's return until it is armed again", async (fault, message) => {
    const rig = new ServoRig(type);
    rig.fault(fault, 0.5);
    rig.fault("plug", 1.5);
    const teleoperation = await rig.start({ shoulder: 1.4 }, { stay: true });
    const at = (seconds) => new Promise((resume) => rig.wire.after(seconds, resume));
    await at(1.2);
    const [{ angle }, sent] = [rig.shafts[0], writes(rig).length];
    expect(rig.reports.join()).toMatch(message);
    expect(rig.wire.drops).toBe(1);
    await at(2);
    expect(writes(rig)).toHaveLength(sent);
    expect(rig.shafts[0].angle).toBeCloseTo(angle, 2);

    await expect.poll(() => rig.reports.at(-1), { timeout: 30_000 }).toContain('Say "arm"');
    teleoperation.order("arm");
    await at(0.5);
    teleoperation.setTargets({ shoulder: 0 });
    await at(2);
    teleoperation.end();
    expect((await teleoperation.finished).fault).toBeNull();
    expect(rig.shafts[0].angle).toBeCloseTo(0, 2);
  });

  test("a servo that restarts is noticed, and gets no goal", async () => {
    const rig = new ServoRig(type);
    rig.fault("silence", 0.5);
    rig.fault("restart elbow", 0.6);
    rig.fault("plug", 0.62);
    expect((await rig.drive({ elbow: 1 }, 2)).fault.message).toContain("id 2 lost torque");
    expect(rig.register(1, ...torque)).toBe(0);
  });

  test("a gripper that is blocked while closing backs its goal off, and heat stops it before the servo's own limit", async () => {
    const rig = new ServoRig(type, { joints: [gripper] }, { angles: [1], stops: [[0.4, 1]] });
    rig.fault("heat jaw 67", 3);
    const { fault } = await rig.drive({ jaw: 0 }, 6);
    expect(rig.wire.seconds).toBeGreaterThan(3);
    expect(fault).toMatchObject({ joint: "jaw", value: 67 });
    expect((rig.register(0, ...goal) - 2048) * tick).toBeCloseTo(0.35, 1);
  });

  test("a blocked joint stops the robot", async () => {
    const rig = new ServoRig(type);
    rig.fault("block elbow", 0.2);
    expect((await rig.drive({ elbow: 1.2 }, 3)).fault.joint).toBe("elbow");
  });

  test.each([
    ["volts 17", /over-voltage: its supply reads 17.0 V/],
    ["volts 3.5", /under-voltage: its supply reads 3.5 V/],
    ["heat shoulder 85", /85 °C: overheating/],
  ])("%s is named, and nothing is armed", async (fault, message) => {
    const rig = new ServoRig(type);
    rig.fault(fault);
    expect((await rig.drive({ shoulder: 1 }, 1)).fault.message).toMatch(message);
    expect(writes(rig).length).toBe(0);
  });

  test("an absent servo is told from a silent bus", async () => {
    const rig = new ServoRig(type);
    rig.file.joints = [shoulder, { ...elbow, id: 9 }];
    await expect(rig.open()).rejects.toThrow("No answer from id 9 on the wire; found id 1");
    rig.file.driver.baud = 115_200;
    await expect(rig.open()).rejects.toThrow(/No \w+ servo answers .* at 115200 baud/);
  });

  test("a link that is too slow is refused, with the rate that it allows and the remedy", async () => {
    const rig = new ServoRig(type, { rate: 100 });
    rig.fault("latency 16 ms");
    await expect(rig.open()).rejects.toThrow(/allows a rate of 4\d Hz, not 100.*latency timer/);
  });

  test("six servos at 1 Mbaud leave room on the wire for 200 Hz", async () => {
    const joints = [1, 2, 3, 4, 5, 6].map((id) => ({ ...shoulder, name: `j${id}`, id }));
    const rig = new ServoRig(type, { rate: 200, joints });
    expect(await rig.drive({ j6: 0.5 }, 1)).toMatchObject({ ticks: 200, missedDeadlines: 0, fault: null });
  });

  test("an adapter that echoes what is sent makes no difference", async () => {
    const rig = new ServoRig(type);
    const echoes = [];
    const { wire } = rig;
    const [send, take] = [wire.send.bind(wire), wire.take.bind(wire)];
    wire.send = (bytes) => send(echoes[echoes.push(Uint8Array.from(bytes)) - 1]);
    wire.take = () => echoes.shift() ?? take();
    expect((await rig.drive({ shoulder: 0.5 }, 1.5)).fault).toBeNull();
    expect(rig.shafts[0].angle).toBeCloseTo(0.5, 2);
  });

  test("a wheel's angle is followed across the seam, and it is stopped at the end", async () => {
    const rig = new ServoRig(type, { joints: [wheel], commandTimeout: { seconds: 0.2, by: "a relay" } });
    const driver = await rig.open();
    expect((await rig.drive({ wheel: -3 }, 4, { driver })).fault).toBeNull();
    rig.wire.passTo(rig.wire.seconds + 0.1);
    expect(rig.shafts[0]).toMatchObject({ angle: expect.closeTo(-12, 0), speed: 0 });
    expect(driver.state.position[0]).toBeCloseTo(rig.shafts[0].angle, 1);
  });

  test.each([
    [{ id: 1 }, '"shoulder" also has id 1'],
    [{ id: undefined }, "id"],
    [{ velocity: 180 }, 'For degrees, write "180 deg/s"'],
    [{ position: "continuous" }, "mode: velocity"],
  ])("a joint with %o is refused as bad input", (change, message) => {
    const refusal = expect.objectContaining({ exitStatus: 2, message: expect.stringContaining(message) });
    expect(() => new ServoRig(type, { joints: [shoulder, { ...elbow, ...change }] })).toThrow(refusal);
  });
});

test("a Feetech wheel is refused, since nothing would stop it if the host died", async () => {
  const rig = new ServoRig("feetech", { joints: [wheel] });
  const outcome = await rig.drive({ wheel: 1 }, 1).then(
    ({ fault }) => fault,
    (error) => error,
  );
  expect(outcome.message).toMatch(/timeout/i);
  expect(rig.shafts[0].angle).toBe(0);
});

test("Dynamixel's watchdog stops a wheel when the host stalls, and the host then notices", async () => {
  const rig = new ServoRig("dynamixel", { joints: [wheel] });
  const speeds = [];
  rig.wire.after(1, () => {
    for (const seconds of [0.1, 0.12]) {
      rig.wire.passTo(rig.wire.seconds + seconds);
      speeds.push(rig.shafts[0].speed);
    }
  });
  expect((await rig.drive({ wheel: 2 }, 3)).fault.message).toContain("watchdog of id 3 tripped");
  expect(speeds).toEqual([expect.closeTo(2, 1), 0]);
  expect((await rig.drive({ wheel: 2 }, 1)).fault).toBeNull();
});

test("an effort is sent to a Dynamixel as a current", async () => {
  const joint = { ...shoulder, mode: "effort", effort: 1, effortRate: 50, position: "continuous", velocity: 10 };
  const rig = new ServoRig("dynamixel", { joints: [joint] });
  let milliamps;
  rig.wire.after(0.8, () => (milliamps = rig.register(0, 102, 2) * 2.69));
  expect((await rig.drive({ shoulder: 0.41 }, 1)).fault).toBeNull();
  // An XM430-W350 stalls at 4.1 N m and 2.3 A.
  expect(milliamps).toBeCloseTo(230, -1);
  expect([rig.register(0, 11, 1), rig.register(0, 102, 2)]).toEqual([0, 0]);
});
