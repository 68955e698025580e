import { suggest } from "../../../src/config/nearest.js";
import { convert, type Unit } from "../../../src/config/units.js";
import { InputError } from "../../../src/core/errors.js";
import type { VirtualRobot } from "./robot.js";
import type { VirtualServo } from "./servo.js";

/** The USB cable between the host and the virtual bus. */
export interface Cable {
  plug(): void;
  unplug(): void;
}

interface Target {
  readonly robot: VirtualRobot;
  readonly cable: Cable;
  readonly servo: VirtualServo;
  readonly value: number;
}

interface FaultKind {
  readonly example: string;
  readonly takesJoint?: true;
  readonly value?: readonly [unit: Unit, least: number, most: number];
  apply(target: Target): unknown;
}

function onWire(name: "garble" | "drop" | "late" | "split"): FaultKind {
  return { example: `${name} 1%`, value: ["", 0, 1], apply: ({ robot, value }) => (robot.bus.faults[name] = value) };
}

const kinds: Readonly<Record<string, FaultKind>> = {
  garble: onWire("garble"),
  drop: onWire("drop"),
  late: onWire("late"),
  split: onWire("split"),
  latency: {
    example: "latency 16 ms",
    value: ["s", 0, 1],
    apply: ({ robot, value }) => (robot.bus.faults.latencySeconds = value),
  },
  heat: {
    example: "heat JOINT 68",
    takesJoint: true,
    value: ["degC", 0, 150],
    apply: ({ servo, value }) => (servo.temperature = value),
  },
  volts: {
    example: "volts 17",
    value: ["V", 0, 25],
    apply: ({ robot, value }) => robot.bus.servos.forEach((servo) => (servo.volts = value)),
  },
  block: { example: "block JOINT", takesJoint: true, apply: ({ servo }) => (servo.shaft.blocked = true) },
  free: { example: "free JOINT", takesJoint: true, apply: ({ servo }) => (servo.shaft.blocked = false) },
  move: {
    example: "move JOINT 30 deg",
    takesJoint: true,
    value: ["rad", -1000, 1000],
    apply: ({ servo, value }) => (servo.handAngle = value),
  },
  restart: { example: "restart JOINT", takesJoint: true, apply: ({ servo }) => servo.restart() },
  silence: { example: "silence", apply: ({ robot }) => (robot.bus.faults.silent = true) },
  unplug: { example: "unplug", apply: ({ cable }) => cable.unplug() },
  plug: {
    example: "plug",
    apply({ robot, cable }) {
      robot.bus.faults.silent = false;
      cable.plug();
    },
  },
};

/** Checks a line such as "heat elbow 68", and returns what makes it happen. */
export function prepareFault(line: string, robot: VirtualRobot, cable: Cable): () => void {
  const [name] = line.split(/\s/, 1);
  if (!Object.hasOwn(kinds, name))
    throw new InputError(`There is no fault "${name}". ${suggest(name, Object.keys(kinds))}`);
  const kind = kinds[name];
  const wrong = (detail: string): InputError =>
    new InputError(`"${line}" should read like "${kind.example}". ${detail}`.trim());
  let rest = line.slice(name.length).trim();

  const names = robot.joints.map(({ limits }) => limits.name);
  // The longest name that fits, since names may hold spaces.
  const [joint] = names
    .filter((candidate) => `${rest} `.startsWith(`${candidate} `))
    .sort((a, b) => b.length - a.length);
  if (kind.takesJoint) {
    if (joint === undefined) throw wrong(suggest(rest.split(" ")[0], names));
    rest = rest.slice(joint.length).trim();
  }
  const value = kind.value ? convert(rest, kind.value[0]) : NaN;
  if (kind.value && !(value >= kind.value[1] && value <= kind.value[2])) {
    throw wrong(`Its value goes from ${kind.value[1]} to ${kind.value[2]}.`);
  }
  if (!kind.value && rest !== "") throw wrong("");
  return () => void kind.apply({ robot, cable, servo: robot.bus.servos[names.indexOf(joint)], value });
}
