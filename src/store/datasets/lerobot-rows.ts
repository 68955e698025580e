import type { JointMode } from "../../core/limits.js";
import type { EpisodeHeader, Tick } from "../recording/episode.js";
import { keys, type Notes, suffixes } from "./lerobot-layout.js";
import type { Sample } from "./resample.js";
import { type Scale, scaleOf, unscaled } from "./scales.js";
import { findSoArm, isGripper, soTravel } from "./so-arm.js";

/** A feature that is stored in the data files, and the part of a row that holds it. */
export interface Feature {
  readonly name: string;
  readonly type: "float32" | "int64" | "bool";
  /** Null for a single number with no name. */
  readonly names: readonly string[] | null;
  readonly start: number;
  readonly end: number;
}

interface Value extends Scale {
  readonly name: string;
  readonly joint: number;
  readonly quantity: JointMode;
}

/** The features that end each row, in order. */
const trailing = {
  "next.reward": "float32",
  "next.done": "bool",
  [keys.success]: "bool",
  timestamp: "float32",
  frame_index: "int64",
  episode_index: "int64",
  index: "int64",
  task_index: "int64",
} as const;

/** Turns samples of a recording into the rows of a dataset, in the dataset's names and units. */
export class RowMaker {
  readonly robotType: string;
  readonly features: Feature[] = [];
  readonly notes: Pick<Notes, "joints" | "signals">;
  /** The latest row: every feature, one after another. */
  readonly row: Float64Array;
  /** How many values were not measured, so that the one before stands in. */
  held = 0;
  /** How many rows had no applied command. */
  uncommanded = 0;
  readonly #state: Value[];
  readonly #action: Value[];
  readonly #signals: string[];

  constructor(headers: readonly EpisodeHeader[]) {
    const [{ robot, signals }] = headers;
    const names = robot.joints.map(({ name }) => name);
    const isPlain = robot.joints.every(({ mode, unit }) => mode === "position" && unit === "rad");
    const arm = isPlain ? findSoArm(robot.name, names) : null;
    const joints = (arm?.joints ?? names).map((name) => {
      const index = names.indexOf(name);
      const joint = robot.joints[index];
      const scale = arm ? scaleOf(isGripper(name) ? "0..100" : "deg", joint.gripper, () => soTravel(joint)) : unscaled;
      return { ...joint, index, scale };
    });
    const value = ({ name, index, scale }: (typeof joints)[number], quantity: JointMode): Value => ({
      name: `${name}.${suffixes[quantity]}`,
      joint: index,
      quantity,
      ...scale,
    });
    const measured = (quantity: JointMode, which: typeof joints): Value[] =>
      headers.every(({ measures }) => measures.includes(quantity)) ? which.map((joint) => value(joint, quantity)) : [];
    const unpositioned = joints.filter(({ mode }) => mode !== "position");
    this.#state = [...measured("position", joints), ...measured("velocity", unpositioned)];
    this.#action = joints.map((joint) => value(joint, joint.mode));
    this.#signals = Object.keys(signals).filter((name) => headers.every((h) => h.signals[name] === signals[name]));

    this.robotType = arm?.robotType ?? robot.name;
    this.notes = {
      joints: Object.fromEntries(joints.map(({ name, unit, scale }) => [name, { unit, ...scale }])),
      signals: Object.fromEntries(this.#signals.map((name) => [name, signals[name]])),
    };
    const namesOf = (values: Value[]): string[] => values.map(({ name }) => name);
    const signalNames = this.#signals.flatMap((name) =>
      Array.from({ length: signals[name] }, (_, at) => `${name}.${at}`),
    );
    this.#addFeature(keys.state, "float32", namesOf(this.#state));
    this.#addFeature(keys.action, "float32", namesOf(this.#action));
    this.#addFeature(keys.requested, "float32", namesOf(this.#action));
    this.#addFeature(keys.signals, "float32", signalNames);
    for (const [name, type] of Object.entries(trailing)) this.#addFeature(name, type, null);
    this.row = new Float64Array(this.features[this.features.length - 1].end);
  }

  /** Whether an episode can start at this tick: its whole state has been measured. */
  readonly canStart = (tick: Tick): boolean =>
    this.#state.every(({ quantity, joint }) => Number.isFinite(tick[quantity][joint]));

  /** Measurements are interpolated. Commands and signals are those in force at the time. */
  fill({ tick, next, share }: Sample): void {
    let at = 0;
    for (const { quantity, joint, zero, step } of this.#state) {
      const from = tick[quantity][joint];
      const change = next[quantity][joint] - from;
      // A position that wraps around did not pass through the values between.
      const isSmooth = Math.abs(change) < (quantity === "position" ? Math.PI : Infinity);
      this.#set(at++, ((isSmooth ? from + share * change : from) - zero) / step);
    }
    let commanded = true;
    for (const { quantity, joint, zero, step } of this.#action) {
      let applied = tick.applied[joint];
      if (Number.isNaN(applied)) {
        applied = next[quantity][joint];
        commanded = false;
      }
      const requested = Number.isFinite(tick.requested[joint]) ? tick.requested[joint] : applied;
      this.#set(at + this.#action.length, (requested - zero) / step);
      this.#set(at++, (applied - zero) / step);
    }
    if (!commanded) this.uncommanded++;
    at += this.#action.length;
    for (const name of this.#signals) for (const value of tick.signals[name]) this.#set(at++, value);
  }

  /** Fills the rest of the row. Reward and success are marked on the last row alone. */
  label(
    done: boolean,
    success: boolean,
    fps: number,
    frame: number,
    episode: number,
    index: number,
    task: number,
  ): void {
    const { row } = this;
    let at = row.length - trailingCount;
    row[at++] = Number(success);
    row[at++] = Number(done);
    row[at++] = Number(success);
    row[at++] = Math.fround(frame / fps);
    row[at++] = frame;
    row[at++] = episode;
    row[at++] = index;
    row[at] = task;
  }

  /** One NaN would spoil the statistics, and with them all of training. */
  #set(at: number, value: number): void {
    const stored = Math.fround(value);
    if (Number.isFinite(stored)) this.row[at] = stored;
    else this.held++;
  }

  #addFeature(name: string, type: Feature["type"], names: Feature["names"]): void {
    const start = this.features.at(-1)?.end ?? 0;
    if (names?.length !== 0) this.features.push({ name, type, names, start, end: start + (names?.length ?? 1) });
  }
}

const trailingCount = Object.keys(trailing).length;
