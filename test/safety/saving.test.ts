import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { Random } from "../../src/core/random.js";
import { Gate } from "../../src/safety/gate.js";
import { motor, Rig, servo, slide, wheel } from "../support/gate-rig.js";

const gripper = { closes: "high", squeeze: 0.05, effortShare: 0.5 };
const joints = [servo({ jerk: 90 }), servo({ gripper }), slide(), motor(), wheel("forward"), wheel("turn")];
const collisionModel = { pairs: ["table"], reach: [1, 0, 0, 0, 0, 0], measureGaps: ([z], gaps) => gaps.set([z]) };
const base = {
  drive: { kind: "twist", linear: "forward", angular: "turn" },
  linearVelocity: 1,
  linearAcceleration: 2,
  angularVelocity: 1,
  angularAcceleration: 2,
  fence: { signal: "pose", x: [-0.1, 0.1], y: [-0.1, 0.1] },
};

function reopened(gate) {
  const other = new Gate(gate.limits, { commandTimeoutSeconds: 0.5, collisionModel });
  other.restore(JSON.parse(JSON.stringify(gate.save())));
  return other;
}

function shown(gate) {
  const { status, fault, move, atRest, command, engaged } = gate;
  const numbers = [...command.values, ...command.velocities, ...engaged];
  return { status, fault, move, atRest, numbers, counts: gate.engagedCounts(), warning: gate.takeWarning() };
}

test("a gate that is saved and restored on every tick goes on bit for bit", () => {
  const stopSignals = [{ signal: "pose", above: 5 }];
  const rig = new Rig(joints, {
    start: [-0.01],
    signals: { pose: 3 },
    base,
    stopSignals,
    collisionModel,
    armed: false,
  });
  const random = new Random(3);
  let twin = reopened(rig.gate);
  const both = (method, ...args) => {
    rig.gate[method](...args);
    twin[method](...args);
    expect(shown(twin)).toEqual(shown(rig.gate));
    twin = reopened(twin);
  };
  rig.tamper = ({ position, temperature }) => {
    position[1] = Math.min(position[1], 0.02);
    temperature[0] = 60;
  };
  both("idle", rig.state, rig.now);
  both("arm", rig.state, rig.now);
  for (let tick = 0; tick < 70; tick++) {
    rig.wait(random.uniform(0.01, 0.03));
    if (tick === 45) both("stop", "SIGINT");
    if (tick === 55) both("park", [0.5, NaN, 0, 0, NaN, NaN]);
    both("step", [tick < 12 ? 1 : -1, 1, random.normal(), random.normal(), 1, random.normal()], rig.state, rig.now);
  }
  expect(twin).toMatchObject({ status: "stopped", move: "moving" });
});

test("state saved by version 1 goes on braking where it left off", () => {
  // One joint, stopped at 0.3375 rad and 1 rad/s, which is 1/16 rad from rest.
  const rig = new Rig([servo()], { start: [0.3375] });
  rig.gate.restore(JSON.parse(readFileSync(new URL("saved-gate-v1.json", import.meta.url), "utf8")));
  rig.now = 100.4;
  for (let tick = 0; tick < 10; tick++) {
    rig.wait();
    rig.gate.step([2], rig.state, rig.now);
  }
  expect([rig.gate.fault.message, rig.value]).toEqual(["operator: SIGINT", expect.closeTo(0.4, 12)]);
});

test("state from another robot or another version is refused, and changes nothing", () => {
  const { gate } = new Rig([servo()], { start: [1] });
  const saved = new Rig([servo()]).gate.save();
  const refusal = new InputError("This gate state was saved for another robot, or by another version of Reins.");
  expect(() => gate.restore(new Rig([servo(), servo()]).gate.save())).toThrow(refusal);
  expect(() => gate.restore({ ...saved, version: saved.version + 1 })).toThrow(refusal);
  expect(gate.command.values[0]).toBe(1);
});
