import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import type { Importable, ImportSink } from "../store/datasets/import-sink.js";
import type { RecordedRobot } from "../store/recording/episode.js";
import { chooseScales, travelOf, type UnitOptions } from "./import-units.js";

export interface ImportDatasetOptions extends UnitOptions {
  /** The recording's folder. It may hold episodes with the same joints and cameras. */
  readonly out: string;
  /** A robot file or its contents, for what the dataset does not tell: joints' names, travel and kind. */
  readonly robot?: string | object | undefined;
  /** The task's text for every episode. */
  readonly task?: string | undefined;
  /** For a bag: the JointState topic with the measurements. By default the only one, or /joint_states. */
  readonly topic?: string | undefined;
  /** For a bag: a JointState topic with the commands. */
  readonly commandTopic?: string | undefined;
  readonly report?: Reporter | undefined;
}

export interface ImportDatasetResult {
  readonly out: string;
  readonly episodes: number;
  readonly frames: number;
  readonly joints: readonly string[];
  readonly cameras: readonly string[];
}

/** Turns a LeRobot dataset (v2.1 or v3.0) or a ROS 2 bag into a recording. If it fails, it adds nothing. */
export async function importDataset(path: string, options: ImportDatasetOptions): Promise<ImportDatasetResult> {
  const { report = () => {} } = options;
  if (!existsSync(path)) throw new InputError(`${path} does not exist. Expected a LeRobot dataset or a ROS 2 bag.`);
  const robot =
    options.robot === undefined ? undefined : (await import("./drivers.js")).loadRobot(options.robot).limits;
  if (existsSync(join(path, "meta/info.json"))) {
    const { LeRobotDataset } = await import("../store/datasets/lerobot-import.js");
    const { findFfmpeg } = await import("./ffmpeg.js");
    const jointNames = robot?.joints.map(({ name }) => name) ?? [];
    const dataset = new LeRobotDataset(path, { ...options, jointNames, report, ffmpeg: () => findFfmpeg(report) });
    return copy(dataset, robot, options, report);
  }
  const { Bag } = await import("../store/datasets/bag-reader.js");
  const { BagDataset } = await import("../store/datasets/bag-import.js");
  const bag = await Bag.open(path);
  try {
    return await copy(new BagDataset(path, bag, { ...options, report }), robot, options, report);
  } finally {
    bag.close();
  }
}

async function copy(
  dataset: Importable,
  robot: RecordedRobot | undefined,
  options: ImportDatasetOptions,
  report: Reporter,
): Promise<ImportDatasetResult> {
  const { ImportSink } = await import("../store/datasets/import-sink.js");
  const { setup } = dataset;
  const scales = await chooseScales(dataset, robot, options, report);
  const joints = setup.robot.joints.map((joint, at) => {
    const { position, gripper } = robot?.joints.find(({ name }) => name === joint.name) ?? {};
    return { ...joint, unit: scales[at].unit, position, gripper };
  });
  const out = resolve(options.out);
  const isNew = !existsSync(out);
  const sink = new ImportSink(out, { ...setup, robot: { ...setup.robot, joints } });
  try {
    await dataset.copy(sink, scales);
    if (sink.ticks === 0) throw new InputError(`${setup.source} holds no frames.`);
  } catch (error) {
    sink.undo();
    if (isNew) rmSync(out, { recursive: true, force: true });
    throw error;
  }
  reportOutliers(sink, report);
  const names = joints.map(({ name }) => name);
  return { out, episodes: sink.paths.length, frames: sink.ticks, joints: names, cameras: setup.cameras };
}

function reportOutliers({ setup: { robot }, lowest, highest }: ImportSink, report: Reporter): void {
  robot.joints.forEach((joint, at) => {
    const [low, high] = travelOf(robot, joint) ?? [-Infinity, Infinity];
    const slack = 0.005 * (high - low);
    if (!(lowest[at] < low - slack || highest[at] > high + slack)) return;
    const span = (from: number, to: number): string => `${from.toFixed(2)} to ${to.toFixed(2)} ${joint.unit}`;
    const found = `"${joint.name}" spans ${span(lowest[at], highest[at])}, past its travel of ${span(low, high)}.`;
    report(`${found} Check the units and the calibration.`);
  });
}

export function describeDatasetImport({ out, episodes, frames, joints, cameras }: ImportDatasetResult): string {
  const video = cameras.length > 0 ? `, cameras: ${cameras.join(", ")}` : "";
  return `Imported to ${out}. Episodes: ${episodes}, frames: ${frames}, joints: ${joints.join(", ")}${video}.`;
}
