import { field, fieldAt, headingOf, listOf, numberOf, stampOf, types } from "../messages.js";
import type { SignalSettings } from "../settings.js";
import { frozenStamps, type Inbox, type Source, Stamps } from "./source.js";

export function signalSize(signal: SignalSettings): number {
  if (signal.kind === "pose") return signal.axes.length;
  if (signal.kind === "imu") return signal.part === "orientation" ? 4 : 3;
  return signal.kind === "scan" ? signal.sectors : signal.size;
}

export function signalType(signal: SignalSettings): string {
  return signal.kind === "field" ? signal.type : types[signal.kind];
}

/** A number or truth value, an array, a vector as x, y, z, or a quaternion as w, x, y, z, which is MuJoCo's order. */
function flatten(value: unknown): number[] {
  if (value === undefined) return [];
  if (typeof value === "boolean") return [Number(value)];
  if (Array.isArray(value) || value instanceof Float32Array) return listOf(value).flatMap(flatten);
  // This is how rosbridge sends an array of bytes.
  if (typeof value === "string") return [...Buffer.from(value, "base64")];
  if (typeof value !== "object" || value === null) return [numberOf(value)];
  return ["w", "x", "y", "z"].flatMap((key) => flatten(field(value, key)));
}

/**
 * The nearest return in each equal part of the sweep. A part with none is clear, unless all are: then it is blind.
 * -Infinity is something too close to measure (REP 117). It reads 0, since a stop's threshold may be under `range_min`.
 */
function nearestRanges(scan: unknown, sectors: number): number[] {
  const ranges = listOf(field(scan, "ranges"));
  const least = numberOf(field(scan, "range_min")) || 0;
  const most = numberOf(field(scan, "range_max"));
  const nearest = Array<number>(sectors).fill(most);
  let isBlind = true;
  ranges.forEach((written, at) => {
    const isTooClose = written === -Infinity;
    const range = isTooClose ? 0 : numberOf(written);
    if (!isTooClose && !(range > 0 && range >= least)) return;
    const sector = Math.floor((at * sectors) / ranges.length);
    nearest[sector] = Math.min(nearest[sector], range);
    isBlind = false;
  });
  return isBlind ? nearest.fill(NaN) : nearest;
}

function poseValue(pose: unknown, axis: string): number {
  if (axis === "heading") return headingOf(field(pose, "orientation"));
  return numberOf(axis.startsWith("q") ? fieldAt(pose, "orientation", axis[1]) : fieldAt(pose, "position", axis));
}

function valuesOf(signal: SignalSettings, message: unknown): number[] {
  if (signal.kind === "pose") return signal.axes.map((axis) => poseValue(field(message, "pose"), axis));
  if (signal.kind === "scan") return nearestRanges(message, signal.sectors);
  if (signal.kind === "field") return flatten(fieldAt(message, ...signal.path));
  const values = flatten(field(message, signal.part));
  // An IMU marks a part that it does not measure, and fills it with zeros.
  const isMeasured = values.length === signalSize(signal) && fieldAt(message, `${signal.part}_covariance`, 0) !== -1;
  return isMeasured ? values : [NaN];
}

/** A topic read as a named signal. */
export class SignalSource implements Source {
  readonly topic: string;
  readonly type: string;
  /** A sensor streams, and must do so before arming. A goal or a detection may come at any time. */
  isAwaited: boolean;
  shortfall: string | undefined;
  readonly #name: string;
  readonly #signal: SignalSettings;
  readonly #inbox: Inbox;
  readonly #stamps = new Stamps();

  constructor(name: string, signal: SignalSettings, inbox: Inbox) {
    this.topic = signal.topic;
    this.type = signalType(signal);
    this.isAwaited = signal.kind === "imu" || signal.kind === "scan";
    this.#name = name;
    this.#signal = signal;
    this.#inbox = inbox;
  }

  receive(message: unknown): void {
    const values = valuesOf(this.#signal, message);
    const misfit = this.#misfit(message, values);
    this.#inbox.setFault(`signal ${this.#name}`, misfit && `signal "${this.#name}": ${misfit}`);
    if (misfit || values.some(Number.isNaN)) {
      this.shortfall = misfit ?? `${this.topic} gives no valid values.`;
    } else if (this.#stamps.advances(this.#inbox.time(stampOf(message))) || !this.isAwaited) {
      this.isAwaited = false;
      this.#inbox.signal(this.#name, values, !this.#stamps.frozen);
    } else this.shortfall = frozenStamps(this.topic);
  }

  #misfit(message: unknown, values: readonly number[]): string | undefined {
    const signal = this.#signal;
    if (signal.kind === "pose") {
      const frame = fieldAt(message, "header", "frame_id");
      if (typeof frame === "string" && frame.replace(/^\//, "") === signal.frame.replace(/^\//, "")) return undefined;
      return `${this.topic} sent a pose in frame ${JSON.stringify(frame ?? "")}, and the robot file expects "${signal.frame}".`;
    }
    if (signal.kind !== "field" || values.length === signal.size) return undefined;
    return `${signal.path.join(".")} on ${this.topic} has ${values.length} numbers, and "size" is ${signal.size}.`;
  }
}

/** True latches a stop, and refuses arming until false is sent. */
export function stopSource(topic: string, inbox: Inbox): Source {
  const request = `a stop was asked for on ${topic}. Publish false there before re-arming.`;
  return {
    topic,
    type: types.bool,
    // With room for one message, a quick false would overwrite the true before it.
    queueLength: 10,
    isAwaited: false,
    receive(message) {
      const data = field(message, "data");
      if (typeof data === "boolean") inbox.setFault("stop", data ? request : undefined);
    },
  };
}
