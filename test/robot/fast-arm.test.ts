import { expect, test } from "vitest";
import { createCollisionModel } from "../../src/robot/model/collision.js";
import { parseModel } from "../../src/robot/model/read.js";
import { Engaged } from "../../src/safety/verdict.js";
import { Rig, servo } from "../support/gate-rig.js";

// A ball on a 2 m arm, and a ball on the base that lies in its way at a quarter turn. From 2 m/s it needs 1 m to stop,
// and the gap between links reads as 10 cm at most.
const model = parseModel({
  name: "arm.xml",
  xml: `<mujoco><worldbody><body name="base" pos="0 0 5"><geom pos="0 2 0" size="0.01"/>
    <body name="upper"><joint name="pan" axis="0 0 1"/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/>
      <body name="fore"><joint name="lift" axis="0 1 0"/><geom pos="2 0 0" size="0.01"/></body>
    </body></body></worldbody></mujoco>`,
});
const gapAt = ([pan, lift]) => 2 * Math.sqrt(2 - 2 * Math.sin(pan) * Math.cos(lift)) - 0.02;
const joints = ["pan", "lift"].map((name) => servo({ name, position: [-3, 3], velocity: 1, acceleration: 1 }));
const capped = createCollisionModel(model, { joints });
const exact = { pairs: ["balls"], reach: capped.reach, measureGaps: (pose, gaps) => void (gaps[0] = gapAt(pose)) };

function swing(collisionModel, lift, rate) {
  const rig = new Rig(joints, { start: [-1, lift], collisionModel, rate });
  return Array.from({ length: 5 * rate }, () => {
    rig.tick([3, lift]);
    return { pose: rig.values, isBraked: Boolean(rig.gate.engaged[0] & Engaged.collision) };
  });
}

test.each([10, 50])("at %i Hz, a fast arm brakes a metre from another link, just as it would on exact gaps", (rate) => {
  const ticks = swing(capped, 0, rate);
  const gaps = ticks.map(({ pose }) => gapAt(pose));
  expect(gaps[ticks.findIndex(({ isBraked }) => isBraked)]).toBeCloseTo(1, 0);
  expect(Math.min(...gaps)).toBeGreaterThanOrEqual(0.005);
  expect(ticks.at(-1).pose[0]).toBeCloseTo(Math.PI / 2, 1);
  expect(ticks).toEqual(swing(exact, 0, rate));
});

test("a fast arm that passes another link by 2 cm is not slowed", () => {
  const ticks = swing(capped, 0.02, 50);
  expect(Math.min(...ticks.map(({ pose }) => gapAt(pose)))).toBeLessThan(0.03);
  expect(ticks).toEqual(swing(undefined, 0.02, 50));
});
