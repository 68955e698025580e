import { expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { Gate } from "../../src/safety/gate.js";
import { motor, servo, slide, wheel } from "../support/gate-rig.js";

const build = (joints, more = {}, commandTimeoutSeconds = 0.1) => {
  return () => new Gate({ rate: 50, joints, ...more }, { commandTimeoutSeconds });
};
const notPositive = (owner, key, value) =>
  new InputError(`${owner}: ${key} must be a number above 0, but is ${value}.`);

const gripper = { closes: "low", squeeze: 0.05, effortShare: 0.5 };
const drive = { kind: "wheels", left: "left", right: "right", wheelRadius: 0.05, wheelSeparation: 0.3 };
const base = { drive, linearVelocity: 1, linearAcceleration: 1, angularVelocity: 1, angularAcceleration: 1 };
const wheels = [wheel("left"), wheel("right")];

test.each([slide({ name: "elbow" }), motor({ name: "elbow" })])(
  "$mode mode is refused with no timeout outside this process",
  (joint) => {
    const refusal = new InputError(
      `joint "elbow": ${joint.mode} mode needs a command timeout outside Reins, or the joint would run on if this ` +
        "process died. This driver has none. If the robot has one, name it in the robot file; otherwise use position mode.",
    );
    expect(build([joint], {}, null)).toThrow(refusal);
    expect(build([joint], {}, Infinity)).toThrow(refusal);
    expect(build([joint], {}, 0.5)).not.toThrow();
  },
);

test.each([
  ...["velocity", "acceleration"].flatMap((key) => [undefined, null, Infinity, "1"].map((value) => [key, value])),
  ...["jerk", "effort", "followingError", "overspeed", "temperature", "load"].map((key) => [key, 0]),
])("a joint without limits is an error, never unlimited: %s of %s", (key, value) => {
  expect(build([servo({ [key]: value })])).toThrow(notPositive('joint "elbow"', key, value));
});

test.each(["effort", "effortRate"])("an effort joint needs its %s", (key) => {
  expect(build([motor({ [key]: undefined })])).toThrow(notPositive('joint "motor"', key, undefined));
});

test.each([[undefined], [[1, 1]], [[0, Infinity]], [[0, 1, 2]]])("the range %j is refused", (position) => {
  const message = `joint "elbow": position must be [low, high] with low below high, but is ${JSON.stringify(position)}.`;
  expect(build([servo({ position })])).toThrow(new InputError(message));
});

test.each([
  [servo({ mode: "torque" }), "mode must be position or velocity or effort, but is torque."],
  [servo({ unit: "deg" }), "unit must be rad or m, but is deg."],
  [servo({ mode: "velocity", gripper }), "a gripper's mode must be position, but is velocity."],
  [servo({ gripper: { ...gripper, closes: "up" } }), "closes must be low or high, but is up."],
  [servo({ gripper: { ...gripper, squeeze: -1 } }), "squeeze must be a number above 0, but is -1."],
  [servo({ gripper: { ...gripper, effortShare: 0 } }), "effortShare must be a number above 0, but is 0."],
])("a senseless joint is refused: %#", (joint, cause) => {
  expect(build([joint])).toThrow(new InputError(`joint "elbow": ${cause}`));
});

test.each(["rate", "latencySeconds", "staleSeconds", "deadlineSeconds"])("a senseless %s is refused", (key) => {
  expect(build([servo()], { [key]: NaN })).toThrow(notPositive("the robot", key, NaN));
});

test("a stop signal needs a threshold", () => {
  const withRule = (rule) => build([servo()], { stopSignals: [{ signal: "bumper", ...rule }] });
  const refusal = new InputError('stop signal "bumper": it needs a number for above, for below, or for both.');
  expect(withRule({})).toThrow(refusal);
  expect(withRule({ above: 1, below: NaN })).toThrow(refusal);
  expect(withRule({ above: 1, staleSeconds: 0 })).toThrow(notPositive('stop signal "bumper"', "staleSeconds", 0));
});

test("a base needs its speeds, its accelerations, the size of its wheels and a real fence", () => {
  for (const key of ["linearVelocity", "linearAcceleration", "angularVelocity", "angularAcceleration"]) {
    expect(build(wheels, { base: { ...base, [key]: undefined } })).toThrow(notPositive("the base", key, undefined));
  }
  for (const key of ["wheelRadius", "wheelSeparation"]) {
    expect(build(wheels, { base: { ...base, drive: { ...drive, [key]: 0 } } })).toThrow(
      notPositive("the base", key, 0),
    );
  }
  for (const axis of ["x", "y"]) {
    const fence = { signal: "pose", x: [0, 1], y: [0, 1], [axis]: [1, 0] };
    expect(build(wheels, { base: { ...base, fence } })).toThrow(`the base: the fence's ${axis} must be [low, high]`);
  }
});

test.each([{ name: "other" }, { mode: "position" }, { position: [0, 1] }, { jerk: 5 }])(
  "a base's wheel may not have %j",
  (more) => {
    const message = 'the base: "left" and "right" must be two continuous joints in velocity mode, with no jerk limit.';
    expect(build([wheel("left"), wheel("right", more)], { base })).toThrow(new InputError(message));
  },
);
