import { expect, test } from "vitest";
import { ServoRig } from "./support.js";

/** The shoulder's true angle each 20 ms, as it is sent out to 0.5 rad. */
async function pathWith(...faults) {
  const rig = new ServoRig("feetech");
  for (const fault of faults) rig.fault(fault);
  const teleoperation = await rig.start({ shoulder: 0.5 }, { durationSeconds: 1.2 });
  const path = [];
  for (let at = 1; at <= 50; at++) rig.wire.after(at * 0.02, () => path.push(rig.shafts[0].angle));
  expect((await teleoperation.finished).fault).toBeNull();
  return path;
}

test("a delay shifts the whole motion", async () => {
  const [plain, delayed] = [await pathWith("delay 0"), await pathWith("delay 60 ms")];
  expect(delayed.slice(3)).toEqual(plain.slice(0, -3).map((angle) => expect.closeTo(angle, 2)));
});

test("half the gain doubles the 20 ms by which a joint trails its goal", async () => {
  expect((await pathWith("gain 1"))[20] - (await pathWith("gain 0.5"))[20]).toBeCloseTo(0.02, 2);
});

test.each([
  ["backlash 0.04", 0.48],
  ["offset shoulder 0.1", 0.6],
  ["offset elbow 0.1", 0.5],
])("with %s, the joint truly ends at %d", async (fault, angle) => {
  expect((await pathWith(fault)).at(-1)).toBeCloseTo(angle, 2);
});

test.each([
  ["payload 100 g", "needs a robot file with a model"],
  ["delay 60", "from 0 to 2 s"],
  ["block", 'should read like "block JOINT"'],
])("%s is refused", (fault, message) => {
  expect(() => new ServoRig("feetech").fault(fault)).toThrow(message);
});
