import { basename, resolve } from "node:path";
import { formatNumber, formatSeconds } from "../monitor/page/format.js";
import { findMistakes, mendUnits, type Mistake } from "../robot/identification/mistakes.js";
import { asModelled } from "../robot/identification/model-replay.js";
import { isExercised, measuredUnit } from "../robot/identification/moves.js";
import { plainResponse, respond } from "../robot/identification/response.js";
import { readRecording } from "../store/recording/folder.js";
import { loadRobot, type OpenOptions } from "./drivers.js";
import { reportPath, writeSheet } from "./page/report-file.js";
import { comparisonCharts, errorOf } from "./sim-to-real/comparison.js";
import { readMoves } from "./sim-to-real/read-moves.js";
import { replayAll, withModel } from "./sim-to-real/simulator.js";

export interface GapOptions extends OpenOptions {
  /** The path of a robot file, or its contents. Its driver is not opened. */
  readonly robot: string | object;
  /** Must end in `.html`, and is replaced if it exists. By default, `gap.html`. */
  readonly out?: string | undefined;
}

export interface GapResult {
  readonly file: string;
  readonly mistakes: Mistake[];
  /** `error` is the root mean square gap. On a joint that was not `moved`, only an offset can show. */
  readonly joints: { name: string; unit: string; error: number; moved: boolean }[];
}

/** Replays a recording's commands in simulation, plots both for each joint, and names what would explain a gap. */
export async function reportGap(recording: string, options: GapOptions): Promise<GapResult> {
  const file = reportPath(options.out ?? "gap.html");
  const robot = loadRobot(options.robot);
  const { limits } = robot;
  const { moves, joints } = readMoves(readRecording(recording), robot, options.report);
  const ofCommands = mendUnits(moves, limits, joints);
  const [simulated] = robot.modelPath
    ? await withModel(robot, { ...options, copies: 1 }, (rig) => replayAll(rig, moves, [asModelled], false))
    : [moves.map((move) => limits.joints.map((_, joint) => respond(move, joint, plainResponse)))];

  const mistakes = [...ofCommands, ...findMistakes(moves, simulated, limits, joints)];
  const gaps = joints.map((joint) => ({
    name: limits.joints[joint].name,
    unit: measuredUnit(limits.joints[joint]),
    error: errorOf(moves, simulated, joint),
    moved: moves.some((move) => isExercised(move, limits, joint)),
  }));
  const rows = gaps.map(({ name, unit, error, moved }) => {
    const found = mistakes.filter((mistake) => mistake.joints.includes(name)).map(({ message }) => message);
    return { cells: [name, `${formatNumber(error)} ${unit}`, found.join(" ") || (moved ? "" : "It was not moved.")] };
  });
  await writeSheet(file, {
    title: limits.name,
    subtitle: `${basename(resolve(recording))} beside its simulation`,
    figures: [
      ["Mistakes", [...new Set(mistakes.map(({ kind }) => kind))].join(", ") || "none found"],
      ["Length", formatSeconds(moves.reduce((sum, { times }) => sum + times[times.length - 1] - times[0], 0))],
    ],
    charts: comparisonCharts(moves, { simulated }, limits, joints),
    listing: { headings: ["Joint", "Gap (RMS)", "Finding"], rows },
  });
  return { file, mistakes, joints: gaps };
}

export function describeGap({ file, mistakes, joints }: GapResult): string {
  return [
    "Root mean square distance from the simulation:",
    ...joints.map(
      ({ name, unit, error, moved }) => `  ${name}: ${formatNumber(error)} ${unit}${moved ? "" : ", not moved"}`,
    ),
    ...mistakes.map(({ kind, message }) => `Found ${kind}: ${message}`),
    ...(mistakes.length === 0 ? ["Found no flipped sign, swapped joints, wrong units, offset or extra delay."] : []),
    `Report: ${file}`,
  ].join("\n");
}
