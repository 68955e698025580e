import type { JointMode, Range } from "../../../src/core/limits.js";
import { clamp } from "../../../src/core/numbers.js";

/** Where a virtual servo meets what it moves, in the joint's own frame and SI units. */
export class Shaft {
  speed = 0;
  /** The share of its full effort that the motor gives. */
  load = 0;
  /** Whether something keeps it from turning. */
  blocked = false;
  /** What the servo asks for. Null while it is limp. */
  drive: JointMode | null = null;
  /** The goal in each mode. The position is kept up in velocity mode too, for a mechanism that takes nothing else. */
  readonly goal: Record<JointMode, number>;
  /** The most effort that the servo may use, as a share. */
  effortShare = 1;
  /** What the servo's stiffness and damping are multiplied by. */
  gain = 1;

  constructor(
    public angle = 0,
    readonly stops: Range = [-Infinity, Infinity],
  ) {
    this.goal = { position: angle, velocity: 0, effort: 0 };
  }
}

/** A simulator for virtual servos: it follows each shaft's goal, and updates its angle, speed and load. */
export interface Mechanism {
  readonly shafts: readonly Shaft[];
  /** A mass in the robot's hand. Undefined where nothing has weight. */
  payloadKg?: number;
  advance(seconds: number): void | Promise<void>;
  close(): Promise<void>;
}

const responseSeconds = 0.02;
/** A blocked servo this far from its goal gives its full effort. */
const stallRadians = 0.15;
const speedPerTorque = 2;

/** Joints with no weight and no coupling, for a robot that has no model. */
export class IdealMechanism implements Mechanism {
  constructor(readonly shafts: readonly Shaft[]) {}

  advance(seconds: number): void {
    for (const shaft of this.shafts) {
      const { drive, goal, angle, stops, effortShare, gain } = shaft;
      const steps = {
        position: (goal.position - angle) * (1 - Math.exp((-gain * seconds) / responseSeconds)),
        velocity: goal.velocity * seconds,
        effort: gain * goal.effort * speedPerTorque * seconds,
      };
      const wanted = angle + (drive ? steps[drive] : 0);
      shaft.angle = shaft.blocked ? angle : clamp(wanted, ...stops);
      shaft.speed = (shaft.angle - angle) / seconds;
      const push = drive === "position" ? (goal.position - angle) / stallRadians : Math.sign(wanted - angle);
      shaft.load = shaft.angle === wanted ? 0 : clamp(push, -effortShare, effortShare);
    }
  }

  async close(): Promise<void> {}
}
