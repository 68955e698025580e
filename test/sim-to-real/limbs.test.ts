import { expect, test } from "vitest";
import { limbsOf, shareCopies } from "../../src/robot/identification/limbs.js";
import { copiesToFit } from "../../src/robot/identification/model-fit.js";
import { parseModel } from "../../src/robot/model/read.js";

const limits = { joints: ["a1", "b1", "a2", "b2"].map((name) => ({ name })) };
const limb = (name) => `<body><joint name="${name}1"/><body><joint name="${name}2"/></body></body>`;

test.each([
  ["a fixed base", "", ["0,2", "1,3"], 11],
  ["a waist", '<joint name="waist"/>', ["0,1,2,3"], 19],
  ["a floating base", "<freejoint/>", ["0,1,2,3"], 19],
])("limbs share the simulator's copies only if neither moves the other: %s", (_, base, expected, copies) => {
  const xml = `<mujoco><worldbody><body>${base}${limb("a")}${limb("b")}</body></worldbody></mujoco>`;
  const limbs = limbsOf(limits, parseModel({ name: "two.xml", xml }), [0, 1, 2, 3]);
  expect([limbs.map(String), copiesToFit(limbs)]).toEqual([expected, copies]);
});

test("each limb of each candidate is simulated as it was asked for, on fewer copies", () => {
  const variant = (delaySeconds, ...gains) => ({
    delaySeconds,
    payloadKg: 0,
    joints: new Map(gains.map((gain, joint) => [joint, { gain }])),
  });
  const { variants, places } = shareCopies(
    [variant(0, 1, 1), variant(0.1, 1, 1), variant(0, 2, 1), variant(0, 1, 3)],
    [[0], [1]],
  );
  expect(variants).toEqual([variant(0, 1, 1), variant(0.1, 1, 1), variant(0, 2, 3)]);
  expect(places.map(String)).toEqual(["0,0", "1,1", "2,0", "0,2"]);
});
