import type { RobotState } from "../../core/driver.js";
import type { Joystick } from "../../core/joystick.js";
import type { Limits } from "../../core/limits.js";
import type { Controls, Wish } from "../loop/controller.js";
import type { Layout } from "./layouts.js";
import { lead, type Steering } from "./steering.js";

/** Moves the robot while a joystick is deflected. It keeps no target, so the robot brakes once that is let go. */
export class Jog implements Steering {
  readonly commander = "human";
  readonly #limits: Limits;
  readonly #joystick: Joystick;
  readonly #layouts: readonly Layout[];
  readonly #axes: Float64Array;
  readonly #wanted: Float64Array;
  #layout = 0;

  constructor(limits: Limits, joystick: Joystick, layouts: readonly Layout[]) {
    this.#limits = limits;
    this.#joystick = joystick;
    this.#layouts = layouts;
    this.#axes = new Float64Array(joystick.axisNames.length);
    this.#wanted = new Float64Array(limits.joints.length);
  }

  /** What each axis now does. */
  get legend(): string {
    const { axisNames } = this.#layouts[this.#layout];
    return axisNames.map((name, axis) => `${this.#joystick.axisNames[axis]}: ${name}`).join(", ");
  }

  nextLayout(): void {
    this.#layout = (this.#layout + 1) % this.#layouts.length;
  }

  isInUse(): boolean {
    return this.#joystick.isInUse();
  }

  want(_state: RobotState, _nowSeconds: number, { command }: Controls): Wish {
    const { joints, rate } = this.#limits;
    const wanted = this.#wanted.fill(0);
    this.#joystick.read(this.#axes);
    this.#layouts[this.#layout].drive(this.#axes, command.values, wanted);
    for (let joint = 0; joint < joints.length; joint++) {
      if (joints[joint].mode !== "position") continue;
      const speed = wanted[joint];
      wanted[joint] = command.values[joint] + speed / rate + lead(joints[joint], speed, rate);
    }
    return wanted;
  }
}
