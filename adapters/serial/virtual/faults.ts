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
  /** The named joint's, or all if none is named. */
  readonly servos: readonly VirtualServo[];
  readonly value: number;
}

type Bounds = readonly [unit: Unit, least: number, most: number];

interface FaultKind {
  readonly example: string;
  readonly joint?: "needed" | "optional";
  readonly value?: Bounds;
  apply(target: Target): unknown;
}

function onServos(
  example: string,
  value: Bounds | undefined,
  change: (servo: VirtualServo, value: number) => unknown,
): FaultKind {
  const joint = example.includes("[JOINT]") ? "optional" : "needed";
  return { example, joint, value, apply: ({ servos, value }) => servos.forEach((servo) => change(servo, value)) };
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
  heat: onServos("heat JOINT 68", ["degC", 0, 150], (servo, value) => (servo.temperature = value)),
  volts: onServos("volts [JOINT] 17", ["V", 0, 25], (servo, value) => (servo.volts = value)),
  block: onServos("block JOINT", undefined, (servo) => (servo.shaft.blocked = true)),
  free: onServos("free JOINT", undefined, (servo) => (servo.shaft.blocked = false)),
  move: onServos("move JOINT 30 deg", ["rad", -1000, 1000], (servo, value) => (servo.handAngle = value)),
  restart: onServos("restart JOINT", undefined, (servo) => servo.restart()),
  delay: onServos("delay [JOINT] 60 ms", ["s", 0, 2], (servo, value) => (servo.delaySeconds = value)),
  gain: onServos("gain [JOINT] 0.5", ["", 0, 10], (servo, value) => (servo.shaft.gain = value)),
  backlash: onServos("backlash [JOINT] 1 deg", ["rad", 0, 0.5], (servo, value) => (servo.backlashRadians = value)),
  offset: onServos("offset [JOINT] 2 deg", ["rad", -0.5, 0.5], (servo, value) => (servo.offsetRadians = value)),
  payload: {
    example: "payload 100 g",
    value: ["kg", 0, 20],
    apply: ({ robot, value }) => (robot.mechanism.payloadKg = value),
  },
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
    .filter((candidate) => kind.joint && `${rest} `.startsWith(`${candidate} `))
    .sort((a, b) => b.length - a.length);
  if (joint !== undefined) rest = rest.slice(joint.length).trim();
  else if (kind.joint === "needed" || (kind.joint && /^\p{L}/u.test(rest)))
    throw wrong(suggest(rest.split(" ")[0], names));
  const value = kind.value ? convert(rest, kind.value[0]) : NaN;
  if (kind.value && !(value >= kind.value[1] && value <= kind.value[2])) {
    throw wrong(`Its value goes from ${kind.value[1]} to ${`${kind.value[2]} ${kind.value[0]}`.trim()}.`);
  }
  if (!kind.value && rest !== "") throw wrong("");
  if (name === "payload" && robot.mechanism.payloadKg === undefined) {
    throw new InputError(`"${line}" needs a robot file with a model, since nothing has weight without one.`);
  }
  const servos = robot.bus.servos.filter((_, index) => joint === undefined || names[index] === joint);
  return () => void kind.apply({ robot, cable, servos, value });
}
