import type { Driver, RobotState } from "../../core/driver.js";
import { InputError } from "../../core/errors.js";
import type { Limits } from "../../core/limits.js";
import type { Reporter } from "../../core/reporter.js";
import { thresholdsOf, timingOf } from "../../safety/defaults.js";
import type { Controls, Wish } from "../loop/controller.js";
import { lead, type Steering } from "./steering.js";

/** For each of the robot's joints, the leader's joint of the same name, or -1 if it has none. */
export function matchLeaderJoints(robot: Limits, leader: Limits): number[] {
  const sources = robot.joints.map(({ name, mode, unit }) =>
    mode === "position" ? leader.joints.findIndex((joint) => joint.name === name && joint.unit === unit) : -1,
  );
  const unused = leader.joints.find((_, joint) => !sources.includes(joint));
  if (!unused) return sources;
  const names = robot.joints.filter(({ mode }) => mode === "position").map(({ name, unit }) => `${name} (${unit})`);
  throw new InputError(
    `The leader's joint ${unused.name} (${unused.unit}) is none of the robot's position joints: ${names.join(", ")}.`,
  );
}

/** Copies the pose of another arm. Each joint closes in slowly, and follows at full speed once it has caught up. */
export class Leader implements Steering {
  readonly commander = "human";
  readonly #limits: Limits;
  readonly #driver: Driver;
  readonly #sources: readonly number[];
  readonly #report: Reporter | undefined;
  readonly #staleSeconds: number;
  readonly #thresholds;
  readonly #wanted: Float64Array;
  readonly #hasCaughtUp: Uint8Array;
  #reading: Promise<void> | null = null;
  #isSilent = false;

  constructor(limits: Limits, driver: Driver, sources: readonly number[], report?: Reporter) {
    this.#limits = limits;
    this.#driver = driver;
    this.#sources = sources;
    this.#report = report;
    this.#staleSeconds = timingOf(limits, null).staleSeconds;
    this.#thresholds = limits.joints.map(thresholdsOf);
    this.#wanted = new Float64Array(limits.joints.length);
    this.#hasCaughtUp = new Uint8Array(limits.joints.length);
  }

  /** A limp arm moves when it is merely brushed, so taking over with it needs a word or a key. */
  isInUse(): boolean {
    return false;
  }

  begin(): void {
    this.#hasCaughtUp.fill(0);
  }

  /** A leader that is slow to answer costs the tick a quarter of its time at most, and its last pose is used. */
  want(_state: RobotState, nowSeconds: number, controls: Controls): Wish | Promise<Wish> {
    const read = this.#reading ? undefined : this.#driver.read(nowSeconds);
    if (!read) return this.#follow(nowSeconds, controls);
    const reading = (this.#reading = read.finally(() => (this.#reading = null)));
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(resolve, 250 / this.#limits.rate);
      reading
        .then(resolve, reject)
        .finally(() => clearTimeout(timer))
        .catch(reject);
    }).then(() => this.#follow(nowSeconds, controls));
  }

  async close(): Promise<void> {
    await this.#reading?.catch(() => {});
    await this.#driver.close();
  }

  #follow(nowSeconds: number, { command }: Controls): Wish {
    if (this.#noticeSilence(nowSeconds)) return "hold";
    const { joints, rate } = this.#limits;
    for (let joint = 0; joint < joints.length; joint++) {
      const limits = joints[joint];
      const present = command.values[joint];
      if (this.#sources[joint] < 0) {
        this.#wanted[joint] = limits.mode === "position" ? present : 0;
        continue;
      }
      const target = this.#driver.state.position[this.#sources[joint]];
      const { slowSpeed } = this.#thresholds[joint];
      const reach = slowSpeed / rate + lead(limits, slowSpeed, rate);
      if (Math.abs(target - present) <= reach) this.#hasCaughtUp[joint] = 1;
      this.#wanted[joint] = this.#hasCaughtUp[joint] ? target : present + Math.sign(target - present) * reach;
    }
    return this.#wanted;
  }

  #noticeSilence(nowSeconds: number): boolean {
    const { fault, position, stampSeconds } = this.#driver.state;
    let isSilent = fault !== null;
    for (let joint = 0; joint < position.length; joint++) {
      isSilent ||= !(nowSeconds - stampSeconds[joint] <= this.#staleSeconds && Number.isFinite(position[joint]));
    }
    if (isSilent) this.begin();
    if (isSilent !== this.#isSilent) {
      const silence = `The leader is silent, so the robot holds. ${fault?.message ?? ""}`.trim();
      this.#report?.(isSilent ? silence : "The leader is back, and the robot closes in on it slowly.");
    }
    return (this.#isSilent = isSilent);
  }
}
