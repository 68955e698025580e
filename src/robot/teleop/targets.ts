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
  /** NaN for a joint that has none, and so brakes and holds. */
  readonly #targets: Float64Array;
  readonly #wanted: Float64Array;
  /** The first value since the last tick that was not a finite number. A good one must not hide it. */
  #invalid: { readonly joint: number; readonly value: unknown } | null = null;
  #hasNews = false;
  #heardAt = -Infinity;
  #hasBegun = false;
  #isFinished = false;

  constructor({ joints }: Limits) {
    this.#joints = joints;
    this.#names = joints.map(({ name }) => name);
    this.#targets = new Float64Array(joints.length).fill(NaN);
    this.#wanted = new Float64Array(joints.length);
  }

  /** Takes all of `targets` or, if one names no joint, none. The gate judges the values. */
  set(targets: Readonly<Record<string, unknown>>): void {
    const unknown = Object.keys(targets).find((name) => !this.#names.includes(name));
    if (unknown !== undefined) throw new InputError(`there is no joint "${unknown}". ${suggest(unknown, this.#names)}`);
    for (const [name, value] of Object.entries(targets)) {
      const joint = this.#names.indexOf(name);
      if (Number.isFinite(value)) this.#targets[joint] = value as number;
      else this.#invalid ??= { joint, value };
    }
    this.#hasNews = true;
  }

  /** No more targets will come. */
  finish(): void {
    this.#isFinished = true;
  }

  isInUse(nowSeconds: number): boolean {
    return this.#hasNews || nowSeconds - this.#heardAt <= silenceSeconds;
  }

  begin({ wasRearmed }: Controls): void {
    // What was asked of a stopped robot must not be carried out when it is re-armed.
    if (this.#hasBegun || wasRearmed) {
      this.#targets.fill(NaN);
      this.#invalid = null;
      this.#hasNews = false;
    }
    this.#hasBegun = true;
  }

  want(_state: RobotState, nowSeconds: number, { command }: Controls): Wish {
    if (this.#hasNews) this.#heardAt = nowSeconds;
    else if (this.#isFinished) return "done";
    this.#hasNews = false;
    const isSilent = nowSeconds - this.#heardAt > silenceSeconds;
    for (let joint = 0; joint < this.#joints.length; joint++) {
      const isPosition = this.#joints[joint].mode === "position";
      if (isSilent && !isPosition) this.#targets[joint] = NaN;
      if (Number.isNaN(this.#targets[joint])) this.#wanted[joint] = isPosition ? command.values[joint] : 0;
      else this.#wanted[joint] = this.#targets[joint];
    }
    const invalid = this.#invalid;
    this.#invalid = null;
    return invalid ? Array.from<unknown>(this.#wanted).with(invalid.joint, invalid.value) : this.#wanted;
  }
}
