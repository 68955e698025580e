import { suggest } from "../../config/nearest.js";
import type { RobotState } from "../../core/driver.js";
import { InputError } from "../../core/errors.js";
import type { Limits } from "../../core/limits.js";
import type { Controls, Wish } from "../loop/controller.js";
import type { Steering } from "./steering.js";

/** A speed or an effort never arrives anywhere, so it lapses when its source has been silent this long. */
const silenceSeconds = 0.5;

/** Follows targets that are set by joint name. The newest counts, and a joint left out keeps its target. */
export class Targets implements Steering {
  readonly commander = "human";
  readonly #joints: Limits["joints"];
  readonly #names: readonly string[];
  readonly #targets: Float64Array;
  /** Set since the last tick. */
  readonly #pending = new Map<number, unknown>();
  #heardAt = -Infinity;
  #hasBegun = false;
  #isFinished = false;

  constructor({ joints }: Limits) {
    this.#joints = joints;
    this.#names = joints.map(({ name }) => name);
    this.#targets = new Float64Array(joints.length);
  }

  /** Takes all of `targets` or, if one names no joint, none. The gate judges the values. */
  set(targets: Readonly<Record<string, unknown>>): void {
    const unknown = Object.keys(targets).find((name) => !this.#names.includes(name));
    if (unknown !== undefined) throw new InputError(`there is no joint "${unknown}". ${suggest(unknown, this.#names)}`);
    for (const [name, value] of Object.entries(targets)) {
      const joint = this.#names.indexOf(name);
      // A good value must not hide a bad one that came within the same tick.
      if (Number.isFinite(this.#pending.get(joint) ?? (this.#pending.has(joint) ? NaN : 0)))
        this.#pending.set(joint, value);
    }
    this.#heardAt = NaN;
  }

  /** No more targets will come. */
  finish(): void {
    this.#isFinished = true;
  }

  isInUse(nowSeconds: number): boolean {
    return this.#pending.size > 0 || nowSeconds - this.#heardAt <= silenceSeconds;
  }

  begin({ command }: Controls): void {
    this.#targets.set(command.values);
    // What was asked of a stopped robot must not be carried out when it is re-armed.
    if (this.#hasBegun && this.#pending.size > 0) this.#pending.clear();
    this.#hasBegun = true;
  }

  want(_state: RobotState, nowSeconds: number): Wish {
    if (Number.isNaN(this.#heardAt)) this.#heardAt = nowSeconds;
    if (this.#pending.size > 0) return this.#takePending();
    if (this.#isFinished) return "done";
    if (nowSeconds - this.#heardAt > silenceSeconds) {
      for (let joint = 0; joint < this.#joints.length; joint++) {
        if (this.#joints[joint].mode !== "position") this.#targets[joint] = 0;
      }
    }
    return this.#targets;
  }

  #takePending(): Wish {
    const wanted = Array.from<number, unknown>(this.#targets, (target, joint) => {
      return this.#pending.has(joint) ? this.#pending.get(joint) : target;
    });
    this.#pending.clear();
    if (wanted.every(Number.isFinite)) this.#targets.set(wanted as number[]);
    return wanted;
  }
}
