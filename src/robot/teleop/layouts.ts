import type { JointLimits, Limits } from "../../core/limits.js";
import { thresholdsOf } from "../../safety/defaults.js";

/** What a joystick's axes do. */
export interface Layout {
  /** For people: what each axis moves. */
  readonly axisNames: readonly string[];
  /** Writes a speed for each joint that it moves, or an effort for one in that mode. `command` is the last one sent. */
  drive(axes: Float64Array, command: Float64Array, rates: Float64Array): void;
}

/** What a full deflection asks of a joint: at most half of what it may do. */
export function fullRate(joint: JointLimits): number {
  if (joint.mode === "effort") return joint.effort / 2;
  return joint.mode === "velocity" ? joint.velocity / 2 : 2 * thresholdsOf(joint).slowSpeed;
}

/** One axis for each joint, in as many layouts as that takes. */
export function jointLayouts({ joints }: Limits, axisCount: number): Layout[] {
  return Array.from({ length: Math.ceil(joints.length / axisCount) }, (_, page): Layout => {
    const first = page * axisCount;
    const moved = joints.slice(first, first + axisCount);
    const fullRates = moved.map(fullRate);
    return {
      axisNames: moved.map(({ name }) => name),
      drive(axes, _command, rates) {
        for (let axis = 0; axis < moved.length; axis++) rates[first + axis] = axes[axis] * fullRates[axis];
      },
    };
  });
}

export function baseLayouts({ joints, base }: Limits): Layout[] {
  if (!base) return [];
  const { drive } = base;
  const names = drive.kind === "wheels" ? [drive.left, drive.right] : [drive.linear, drive.angular];
  const [first, second] = names.map((wanted) => joints.findIndex(({ name }) => name === wanted));
  const layout: Layout = {
    axisNames: ["forward", "turn left"],
    drive(axes, _command, rates) {
      const forward = (axes[0] * base.linearVelocity) / 2;
      const turn = (axes[1] * base.angularVelocity) / 2;
      if (drive.kind === "wheels") {
        rates[first] = (forward - (turn * drive.wheelSeparation) / 2) / drive.wheelRadius;
        rates[second] = (forward + (turn * drive.wheelSeparation) / 2) / drive.wheelRadius;
      } else {
        rates[first] = forward;
        rates[second] = turn;
      }
    },
  };
  return [layout];
}
