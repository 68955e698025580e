import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, extname, join, relative } from "node:path";
import { InputError, messageOf } from "../core/errors.js";
import type { JointMode } from "../core/limits.js";
import type { Reporter } from "../core/reporter.js";
import { draftRobot, entriesOf, type Draft } from "../robot/import/draft.js";
import { experimentText } from "../robot/import/experiment-text.js";
import { readLimitsFile } from "../robot/import/limits-file.js";
import { robotText } from "../robot/import/robot-text.js";
import { readModel } from "../robot/model/read.js";

export interface InitOptions {
  /** The folder to write to. By default, the working one. */
  readonly out?: string;
  /** The robot file's `driver`. By default, the simulator. */
  readonly driver?: object;
  /** The robot has just these joints of its model, commanded in these ways. */
  readonly modes?: Readonly<Record<string, JointMode>>;
  /** More top-level keys for the robot file. */
  readonly extra?: object;
  readonly report?: Reporter;
}

export interface InitResult {
  /** The paths written. */
  readonly robot: string;
  readonly experiment: string;
  readonly joints: readonly string[];
  /** Each value that no file gave. */
  readonly chosen: readonly { joint: string; key: string; value: unknown; reason: string }[];
}

export const isLimitsFile = (path: string): boolean => /\.(ya?ml|json)$/i.test(path);

/** Writes a robot file and a first experiment from an MJCF or URDF model, any number of limits files, or both. */
export async function initRobot(files: readonly string[], options: InitOptions = {}): Promise<InitResult> {
  const { out = ".", driver = { type: "mujoco" }, modes, extra, report } = options;
  const modelPaths = files.filter((path) => !isLimitsFile(path));
  if (files.length === 0) throw new InputError("Give an MJCF or URDF model, a joint_limits.yaml, or both.");
  if (modelPaths.length > 1) throw new InputError(`Give one model, but found ${modelPaths.join(" and ")}.`);
  const modelPath = modelPaths.at(0);
  const model = modelPath === undefined ? undefined : readModel(modelPath, report);
  const draft = draftRobot(model, files.filter(isLimitsFile).flatMap(readLimitsFile), modes);

  const name = model?.name || basename(modelPath ?? files[0], extname(modelPath ?? files[0]));
  const robot = join(out, "robot.yaml");
  const experiment = join(out, "experiment.yaml");
  await writeNew(out, [
    [robot, robotText({ name, model: modelPath && relative(out, modelPath), driver, extra }, draft)],
    [experiment, experimentText(basename(robot), model, draft)],
  ]);
  for (const omission of draft.omissions) report?.(omission);
  return { robot, experiment, joints: draft.joints.map((joint) => joint.name), chosen: chosenValues(draft) };
}

/** People edit these files, so none is ever replaced. */
async function writeNew(folder: string, files: readonly [path: string, text: string][]): Promise<void> {
  const [existing] = files.find(([path]) => existsSync(path)) ?? [];
  if (existing) throw new InputError(`${existing} already exists. Remove it, or give another folder with --out.`);
  try {
    await mkdir(folder, { recursive: true });
    for (const [path, text] of files) await writeFile(path, text, { flag: "wx" });
  } catch (error) {
    throw new InputError(`${folder}: cannot be written to: ${messageOf(error)}.`);
  }
}

function chosenValues(draft: Draft): InitResult["chosen"] {
  return draft.joints.flatMap((joint) =>
    entriesOf(joint)
      .filter(([, { chosen }]) => chosen)
      .map(([key, { value, reason }]) => ({ joint: joint.name, key, value, reason })),
  );
}

/** The result, for people. Joints for which the same was chosen share a line. */
export function describeInit({ robot, experiment, joints, chosen }: InitResult): string {
  const jointsByChoice = new Map<string, string[]>();
  for (const { joint, key, value, reason } of chosen) {
    const choice = `${key} ${JSON.stringify(value)} (${reason})`;
    jointsByChoice.set(choice, [...(jointsByChoice.get(choice) ?? []), joint]);
  }
  return [
    `Wrote ${robot} and ${experiment}, with the joints ${joints.join(", ")}.`,
    ...Array.from(jointsByChoice, ([choice, names]) => `Chose ${choice} for ${names.join(", ")}.`),
    `Check the limits in ${robot}, and then run: reins train ${experiment}`,
  ].join("\n");
}
