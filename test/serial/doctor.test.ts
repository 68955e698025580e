import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { diagnose } from "../../src/workflows/doctor.js";
import { scratchFolder } from "../support/cli.js";
import { elbow, ServoRig, shoulder } from "./support.js";

/** A stand-in for the machine's /dev and /sys. */
function fakeRoot(files = {}) {
  const root = scratchFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

const examine = (rig, options = {}) =>
  diagnose({ robot: rig.file, connect: rig.wire.connect, root: fakeRoot(), ...options });

test("alone, it lists adapters with their stable names", async () => {
  const root = fakeRoot({ "dev/ttyACM0": "", "dev/tty1": "", "dev/serial/by-id/.keep": "" });
  const [path, stablePath] = [join(root, "dev/ttyACM0"), join(root, "dev/serial/by-id/usb-arm")];
  symlinkSync(path, stablePath);
  expect((await diagnose({ root })).details.ports).toEqual([{ path, stablePath }]);
  expect((await diagnose({ root: fakeRoot() })).problems).toEqual([expect.stringContaining("no serial port")]);
});

test.each([
  ["feetech", "STS3215"],
  ["dynamixel", "XM430-W350"],
])("a scan finds %s servos at any id and baud rate, and moves nothing", async (type, model) => {
  const rig = new ServoRig(type, { joints: [shoulder, { ...elbow, id: 200 }] }, { baud: 115_200 });
  const { details, problems } = await examine(rig, { robot: undefined, port: "/" });
  const servos = [1, 200].map((id) => ({ id, model, volts: 12, temperature: 30, torque: false, trouble: null }));
  expect(details.buses).toMatchObject([{ type, baud: 115_200, servos }]);
  expect(problems).toEqual([]);
});

test("the round trip is the time that the bytes take on the wire", async () => {
  const { details, problems } = await examine(new ServoRig("feetech"));
  // A request of 10 bytes and two replies of 14, at 10 µs a byte.
  expect(details.buses[0].roundTripSeconds).toBeCloseTo(380e-6, 5);
  expect(problems).toEqual([]);
});

test.each([
  ["volts 16", /over-voltage: its supply reads 16.0 V/],
  ["heat elbow 60", /"elbow" \(id 2\) is at 60 °C/],
  ["latency 16 ms", /allows a rate of 4\d Hz, not 50/],
  ["garble 20%", /missing, late or damaged/],
  ["silence", /power supply/],
  ["move shoulder 2.07", /"shoulder" \(id 1\) is too far outside its range/],
])("%s is reported", async (fault, message) => {
  const rig = new ServoRig("feetech");
  rig.fault(fault);
  rig.wire.passTo(2);
  expect((await examine(rig)).problems.join("\n")).toMatch(message);
});

test("servos at another baud rate than the robot file's are found", async () => {
  const { problems } = await examine(new ServoRig("feetech", {}, { baud: 500_000 }));
  expect(problems.at(-1)).toContain("A scan finds feetech ids 1, 2 at 500000 baud");
});

test("an FTDI adapter's latency timer comes with the command that lowers it", async () => {
  const root = fakeRoot({ "dev/ttyUSB0": "", "sys/class/tty/ttyUSB0/device/latency_timer": "16\n" });
  const rig = new ServoRig("dynamixel", { driver: { port: join(root, "dev/ttyUSB0") } });
  expect((await examine(rig, { root })).problems).toEqual([
    expect.stringMatching(/16 ms. Run `echo 1 \| sudo tee .*latency_timer`/),
  ]);
});

test("a path that is no serial port is explained", async () => {
  const root = fakeRoot({ "notes.txt": "" });
  const problemOf = async (name) => (await diagnose({ port: join(root, name), root })).problems.join();
  expect(await problemOf("absent")).toContain("there is no such port");
  expect(await problemOf("notes.txt")).toContain("it is not a serial port");
});

test.each([
  ["as wired", [shoulder, elbow], []],
  [
    "swapped",
    [
      { ...shoulder, id: 2 },
      { ...elbow, id: 1 },
    ],
    ['"shoulder" should have "id: 1"', '"elbow" should have "id: 2"'],
  ],
  ["with a flipped sign", [shoulder, { ...elbow, reversed: true }], ['give it "reversed: false"']],
])("moving joints by hand shows whether the file has them right: %s", async (_, joints, expected) => {
  const rig = new ServoRig("feetech");
  rig.file.joints = joints;
  const ask = (instruction) => {
    rig.fault(`move ${/"(\w+)"/.exec(instruction)[1]} 30 deg`);
    return new Promise((done) => rig.wire.after(1, done));
  };
  expect((await examine(rig, { ask })).problems).toEqual(expected.map((text) => expect.stringContaining(text)));
});
