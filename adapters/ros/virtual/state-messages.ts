import type { RobotState } from "../../../src/core/driver.js";
import { types } from "../messages.js";
import { odometrySignals, type RosSettings, type SignalSettings } from "../settings.js";
import { signalSize, signalType } from "../state/signals.js";
import { twistMessage } from "../twist.js";

/** A topic that a virtual robot publishes. */
export interface Stream {
  readonly topic: string;
  readonly type: string;
  message(header: (frame: string) => object): object;
}

const noCovariance = Array<number>(36).fill(0);

function poseMessage({ x = 0, y = 0, z = 0, heading = 0, ...turn }: Record<string, number>): object {
  const { qw = Math.cos(heading / 2), qx = 0, qy = 0, qz = Math.sin(heading / 2) } = turn;
  return { position: { x, y, z }, orientation: { x: qx, y: qy, z: qz, w: qw } };
}

function labelled(keys: readonly string[], values: Float64Array): Record<string, number> {
  return Object.fromEntries(keys.map((key, at) => [key, values[at]]));
}

function signalMessage(signal: SignalSettings, values: Float64Array, header: (frame: string) => object): object {
  switch (signal.kind) {
    case "pose":
      return { header: header(signal.frame), pose: poseMessage(labelled(signal.axes, values)) };
    case "imu":
      return { header: header("imu"), [signal.part]: labelled(["w", "x", "y", "z"].slice(-values.length), values) };
    case "scan":
      return { header: header("laser"), range_min: 0, range_max: 100, ranges: [...values] };
    case "field": {
      const leaf = values.length === 1 && !signal.type.endsWith("Array") ? values[0] : [...values];
      return signal.path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), leaf) as object;
    }
  }
}

/** The signals of the robot file that the simulator gives under the same name and size. */
export function simulatedSignals({ signals }: RosSettings, state: RobotState): string[] {
  return Object.keys(signals).filter((name) => state.signals.get(name)?.values.length === signalSize(signals[name]));
}

export function streamsOf(settings: RosSettings, state: RobotState): Stream[] {
  const { limits, odometry, signals } = settings;
  const valuesOf = (name: string): Float64Array => state.signals.get(name)!.values;
  const streams: Stream[] = [
    {
      topic: settings.state,
      type: types.jointState,
      message: (header) => ({
        header: header(""),
        name: limits.joints.map(({ name }) => name),
        position: [...state.position],
        velocity: [...state.velocity],
        effort: [...state.effort],
      }),
    },
  ];
  if (odometry && state.signals.has(odometrySignals.pose)) {
    const [pose, speeds] = [valuesOf(odometrySignals.pose), valuesOf(odometrySignals.velocity)];
    streams.push({
      topic: odometry,
      type: types.odometry,
      message: (header) => ({
        header: header("odom"),
        child_frame_id: "base_link",
        pose: { pose: poseMessage(labelled(["x", "y", "heading"], pose)), covariance: noCovariance },
        twist: { twist: twistMessage(speeds[0], speeds[1]), covariance: noCovariance },
      }),
    });
  }
  const names = simulatedSignals(settings, state);
  for (const topic of new Set(names.map((name) => signals[name].topic))) {
    const carried = names.filter((name) => signals[name].topic === topic);
    streams.push({
      topic,
      type: signalType(signals[carried[0]]),
      message: (header) =>
        Object.assign({}, ...carried.map((name) => signalMessage(signals[name], valuesOf(name), header))),
    });
  }
  return streams;
}
