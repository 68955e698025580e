import { quantity } from "../../../config/units.js";
import { commandUnit, effortUnit } from "../joint-units.js";
import { jointsOf, partsIn, perJoint, type Reading, type Readings } from "./reading.js";

type JointArray = "position" | "velocity" | "effort" | "command" | "commandRate";

function copying(array: JointArray): (joints: readonly number[]) => Reading["read"] {
  return (joints) => (state, values) => {
    const all = state[array];
    for (let at = 0; at < joints.length; at++) values[at] = all[joints[at]];
  };
}

export const jointReadings: Readings = {
  position: perJoint("position", ({ unit }) => unit, copying("position")),
  velocity: perJoint("velocity", ({ unit }) => `${unit}/s`, copying("velocity")),
  effort: perJoint("effort", effortUnit, copying("effort")),
  command: perJoint(null, commandUnit, copying("command")),
  commandRate: perJoint(null, (joint) => `${commandUnit(joint)}/s`, copying("commandRate")),

  angle: {
    keys: ["joints"],
    create(context) {
      const joints = jointsOf(context);
      context.builder.measure(joints, "position");
      const names = context.builder.limitsOf(joints).flatMap(({ name }) => [`${name}.cos`, `${name}.sin`]);
      return {
        parts: partsIn("", names),
        read({ position }, values) {
          for (let at = 0; at < joints.length; at++) {
            values[2 * at] = Math.cos(position[joints[at]]);
            values[2 * at + 1] = Math.sin(position[joints[at]]);
          }
        },
      };
    },
  },

  positionError: perJoint(
    "position",
    ({ unit }) => unit,
    (joints, { builder, term, actions }) => {
      const limits = builder.limitsOf(joints);
      const defaults = term.at("target").value === undefined ? actions.pose : undefined;
      const targets = limits.map(
        ({ name, unit }, at) =>
          defaults?.get(joints[at]) ??
          (typeof term.at("target").value === "object" ? term.at("target", name) : term.at("target")).parse(
            quantity(unit),
          ),
      );
      const wraps = limits.map(({ position, unit }) => position === "continuous" && unit === "rad");
      return ({ position }, values) => {
        for (let at = 0; at < joints.length; at++) {
          const error = position[joints[at]] - targets[at];
          values[at] = wraps[at] ? error - 2 * Math.PI * Math.round(error / (2 * Math.PI)) : error;
        }
      };
    },
    ["target"],
  ),

  lag: perJoint(
    "position",
    ({ unit }) => unit,
    (joints, { builder, term }) => {
      const other = builder.limitsOf(joints).find(({ mode }) => mode !== "position");
      if (other) throw term.error(`only a position joint has a lag, and "${other.name}" is in ${other.mode} mode.`);
      return ({ command, position }, values) => {
        for (let at = 0; at < joints.length; at++) values[at] = command[joints[at]] - position[joints[at]];
      };
    },
  ),
};
