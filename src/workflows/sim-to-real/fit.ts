import { InputError } from "../../core/errors.js";
import { median } from "../../core/numbers.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import { limbsOf } from "../../robot/identification/limbs.js";
import { copiesToFit, fitModel } from "../../robot/identification/model-fit.js";
import { asModelled } from "../../robot/identification/model-replay.js";
import { isExercised, measuredUnit, type Move, type Replayed } from "../../robot/identification/moves.js";
import { windowSeconds, windowsOf } from "../../robot/identification/moves.js";
import { rangesAroundModel, rangesAroundResponses } from "../../robot/identification/ranges.js";
import { fitResponse, plainResponse, respond, type Response } from "../../robot/identification/response.js";
import { rms } from "../../robot/identification/series.js";
import { readModel } from "../../robot/model/read.js";
import type { Randomization } from "../../robot/simulation/randomization.js";
import type { OpenOptions } from "../drivers.js";
import { errorOf } from "./comparison.js";
import type { RecordedMoves } from "./read-moves.js";
import { replayAll, withModel } from "./simulator.js";

/** Root mean square distances from the measurements, on moves that were held out of the fit. */
interface HeldOutErrors {
  readonly errorBefore: number;
  readonly errorAfter: number;
}

export interface IdentifiedJoint extends HeldOutErrors {
  readonly name: string;
  /** Of its errors. */
  readonly unit: string;
  /** Fitted to this joint alone, with no model. Null for one that is told an effort. */
  readonly response: Response | null;
  readonly backlash: number;
  /** Factors on the model's own, where there is a model. */
  readonly gain?: number;
  readonly damping?: number;
  readonly friction?: number;
}

export interface Fit extends HeldOutErrors {
  /** From sending a command to the start of its effect on the measurements. */
  readonly delaySeconds: number;
  /** The least that the robot file should allow, or the gate may take the delay for a blocked joint. */
  readonly latencySeconds: number;
  /** Where there is a model with a hand. */
  readonly payloadKg?: number;
  readonly joints: IdentifiedJoint[];
  readonly randomize: Partial<Randomization>;
}

export interface FitSetup {
  readonly robot: RobotFile;
  /** For what is not fitted. */
  readonly ranges: Randomization;
  /** The site or body that would carry a payload. */
  readonly hand: string | undefined;
}

export interface Fitted {
  readonly fit: Fit;
  readonly joints: readonly number[];
  readonly heldOut: readonly Move[];
  readonly before: Replayed;
  readonly after: Replayed;
}

/** Beyond this factor either way, a joint is wired or scaled wrongly, which no fit mends. */
const mostScale = 2;

export async function fitRobot(recorded: RecordedMoves, setup: FitSetup, options: OpenOptions): Promise<Fitted> {
  const { robot, ranges, hand } = setup;
  const { limits } = robot;
  const windows = windowsOf(recorded.moves, limits, recorded.joints);
  const heldOut = windows.filter((_, at) => at % 4 === 1);
  const fitted = windows.filter((window) => !heldOut.includes(window));
  if (heldOut.length === 0) {
    const least = 2 * windowSeconds(limits);
    throw new InputError(`There is too little motion to fit and then check. Expected ${least} s of it or more.`);
  }
  const joints = recorded.joints.filter((joint) => fitted.some((window) => isExercised(window, limits, joint)));

  const responses = new Map<number, Response>();
  for (const joint of joints.filter((at) => limits.joints[at].mode !== "effort")) {
    const response = await fitResponse(fitted, limits, joint);
    if (!(response.scale > 1 / mostScale && response.scale < mostScale)) {
      const found = `"${limits.joints[joint].name}" moves ${response.scale.toPrecision(2)} times as far as it is told`;
      throw new InputError(`${found}. Look for the cause with \`reins gap\`, or leave it out with --joints.`);
    }
    responses.set(joint, response);
  }
  const delaySeconds = median([...responses.values()].map((response) => response.delaySeconds)) || 0;

  const responding = (responseOf: (joint: number) => Response): Replayed =>
    heldOut.map((move) => limits.joints.map((_, joint) => respond(move, joint, responseOf(joint))));
  const limbs = robot.modelPath ? limbsOf(limits, readModel(robot.modelPath), joints) : [];
  const { model, before, after } = robot.modelPath
    ? await withModel(robot, { ...options, copies: copiesToFit(limbs), payloadAt: hand }, async (rig) => {
        options.report?.("Fitting the model.");
        const model = await fitModel(rig, fitted, limbs, { delaySeconds, carries: hand !== undefined });
        const [before, after] = await replayAll(rig, heldOut, [asModelled, model.best], true);
        return { model, before, after };
      })
    : { before: responding(() => plainResponse), after: responding((joint) => responses.get(joint) ?? plainResponse) };

  const identified = joints.map((joint): IdentifiedJoint => ({
    name: limits.joints[joint].name,
    unit: measuredUnit(limits.joints[joint]),
    errorBefore: errorOf(heldOut, before, joint),
    errorAfter: errorOf(heldOut, after, joint),
    ...(model?.best.joints.get(joint) ?? { backlash: responses.get(joint)!.backlash }),
    response: responses.get(joint) ?? null,
  }));
  const overall = (key: keyof HeldOutErrors): number => rms(Float64Array.from(identified, (joint) => joint[key]));
  const delay = model?.best.delaySeconds ?? delaySeconds;
  const slowest = Math.max(delay, ...[...responses.values()].map((it) => it.delaySeconds + it.lagSeconds));
  const fit: Fit = {
    delaySeconds: delay,
    // A tick for the reading, and half a tick for the range that is trained on.
    latencySeconds: Math.min(2, Math.ceil(100 * (slowest + 1.5 / limits.rate)) / 100),
    errorBefore: overall("errorBefore"),
    errorAfter: overall("errorAfter"),
    ...(model && hand !== undefined && { payloadKg: model.best.payloadKg }),
    joints: identified,
    randomize: model
      ? rangesAroundModel(limits, ranges, model, hand)
      : rangesAroundResponses(limits, ranges, responses),
  };
  return { fit, joints, heldOut, before, after };
}
