import { join } from "node:path";
import { z } from "zod";
import { Config } from "../config/config.js";
import { suggest } from "../config/nearest.js";
import { InputError, ReinsError } from "../core/errors.js";
import { aligned } from "../monitor/columns.js";
import { poseValues } from "../robot/description/description.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { Excitation } from "../robot/identification/excitation.js";
import { windowSeconds } from "../robot/identification/moves.js";
import { Session, type SessionResult } from "../robot/loop/session.js";
import type { Episode } from "../store/recording/episode-reader.js";
import { readRecording } from "../store/recording/folder.js";
import { closingOnError, connect, type DriveOptions, type Driving, drivingOf } from "./connect.js";
import { loadRobot, type OpenOptions } from "./drivers.js";
import { withRobotPage } from "./page/robot-page.js";
import { Recorder, type RecordingResult } from "./recording/recorder.js";
import { type Fit, fitRobot } from "./sim-to-real/fit.js";
import { type FitFiles, FitFolder, fitTable } from "./sim-to-real/fit-folder.js";
import { readMoves } from "./sim-to-real/read-moves.js";

export interface FitOptions extends OpenOptions {
  /** The path of a robot file, or its contents. */
  readonly robot: string | object;
  /** The folder for the results. An earlier fit is never replaced. */
  readonly out: string;
  /** The experiment file to give the fitted ranges to. By default, the one that `init` would write. */
  readonly experiment?: string | undefined;
  /** By default all, except that a gripper is not moved, since it may be holding something. */
  readonly joints?: readonly string[] | undefined;
}

export interface IdentifyOptions extends FitOptions, Omit<DriveOptions, "input" | "stay" | "waitForArm"> {
  /** Multiplies how far each joint moves, up to 3. */
  readonly scale?: number | undefined;
}

export type Identified = Fit & FitFiles;

/** The fit is missing if nothing was sent, or the moves were stopped. */
export type IdentifyResult = SessionResult & Partial<Identified> & { readonly recording?: RecordingResult };

/** Each joint of the longest limb adds four copies to the simulator. */
const mostJoints = 32;
const usualWindows = 8;
const rehearsalSeconds = 1;

function chooseJoints({ limits, modelPath }: RobotFile, names: FitOptions["joints"], withGrippers: boolean): number[] {
  const known = limits.joints.map(({ name }) => name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new InputError(`The robot has no joint "${unknown}". ${suggest(unknown, known)}`);
  const chosen = limits.joints.flatMap((joint, index) => {
    const isWanted = names?.includes(joint.name) ?? (withGrippers || joint.mode === "effort" || !joint.gripper);
    if (isWanted && joint.mode === "effort" && !modelPath) {
      throw new InputError(`"${joint.name}" is told an effort, so it needs a "model". Add one, or choose --joints.`);
    }
    return isWanted ? index : [];
  });
  if (chosen.length === 0 || chosen.length > mostJoints) {
    throw new InputError(
      `Expected 1 to ${mostJoints} joints to identify, found ${chosen.length}. Choose with --joints.`,
    );
  }
  return chosen;
}

async function fitInto(
  folder: FitFolder,
  episodes: Episode[],
  chosen: number[],
  options: OpenOptions,
): Promise<Identified> {
  const { moves, joints } = readMoves(episodes, folder.robot, options.report);
  const fitted = await fitRobot({ moves, joints: joints.filter((joint) => chosen.includes(joint)) }, folder, options);
  return { ...fitted.fit, ...(await folder.write(fitted, options.report)) };
}

/** Fits a robot to a recording of it, and writes an experiment around the fit. It opens no driver. */
export async function identifyRecording(recording: string, options: FitOptions): Promise<Identified> {
  const robot = loadRobot(options.robot);
  const joints = chooseJoints(robot, options.joints, true);
  const folder = await FitFolder.plan(options.out, robot, options.experiment);
  return fitInto(folder, readRecording(recording), joints, options);
}

/** Goes home, makes small moves through the gate, and then does as `identifyRecording` with them. */
export function startIdentification(options: IdentifyOptions): Promise<Driving<IdentifyResult>> {
  return withRobotPage(options, () => identify(options));
}

async function identify(options: IdentifyOptions): Promise<Driving<IdentifyResult>> {
  const robot = loadRobot(options.robot);
  const { limits } = robot;
  const window = windowSeconds(limits);
  const { scale, durationSeconds } = Config.fromObject(options, "options").parse(
    z.object({
      scale: z.number().min(0.1).max(3).default(1),
      durationSeconds: z
        .number()
        .min(2 * window)
        .max(600)
        .default(usualWindows * window),
    }),
  );
  const joints = chooseJoints(robot, options.joints, false);
  const folder = await FitFolder.plan(options.out, robot, options.experiment);
  const parts = await connect(robot, options);

  const sends = parts.mayMove || !parts.driver.spec.physical;
  const setup = { folder: join(folder.path, "moves"), task: "Identify", source: "identify", signals: new Map() };
  const recorder = await closingOnError(parts.driver, () => {
    if (!sends) return undefined;
    folder.create();
    return Recorder.open({ ...robot, cameras: {} }, parts, { ...setup, startsOnArming: true });
  });
  const session = new Session({
    ...parts,
    robot: limits,
    controller: new Excitation(limits, joints, { seconds: sends ? durationSeconds : rehearsalSeconds, scale }),
    home: poseValues(limits, limits.home ?? {}),
    observers: recorder && [recorder],
    faultFolder: options.faultFolder,
  });
  const finished = recorder?.closeAfter(session.finished).then(async (result) => {
    const { fault, recording } = result;
    if (fault || recording.episodes === 0) return result;
    if (recording.error) throw new ReinsError(`The moves could not be recorded: ${recording.error}`);
    const episodes = readRecording(recording.folder).slice(-recording.episodes);
    return { ...result, ...(await fitInto(folder, episodes, joints, options)) };
  });
  return { ...drivingOf(session), finished: finished ?? session.finished };
}

export function describeFit(fit: Identified): string {
  const { headings, rows } = fitTable(fit);
  const payload = fit.payloadKg === undefined ? "" : ` Payload: ${Math.round(1000 * fit.payloadKg)} g.`;
  return [
    ...aligned([headings, ...rows]),
    `Delay: ${Math.round(1000 * fit.delaySeconds)} ms.${payload}`,
    `Error on held-out moves: ${fit.errorBefore.toFixed(4)} before, ${fit.errorAfter.toFixed(4)} after. Plots: ${fit.report}`,
    `Next: reins train ${fit.experiment}`,
  ].join("\n");
}
