import { z } from "zod";
import { Config } from "../config/config.js";
import { suggest } from "../config/nearest.js";
import { InputError } from "../core/errors.js";
import type { Range } from "../core/limits.js";
import type { Reporter } from "../core/reporter.js";
import type { Importable } from "../store/datasets/import-sink.js";
import { type DatasetUnit, datasetUnits, type JointScale, scaleOf } from "../store/datasets/scales.js";
import { findSoArm, isGripper, soTravel } from "../store/datasets/so-arm.js";
import type { RecordedJoint, RecordedRobot } from "../store/recording/episode.js";

export interface UnitOptions {
  /** A unit for every joint, then any exceptions: "deg", or "deg,slide=mm". */
  readonly units?: string | undefined;
  /** The LeRobot calibration file that the dataset was recorded with, which tells what -100..100 spans. */
  readonly calibration?: string | undefined;
  /** Puts a question about units to a person. Without it, the question is an InputError. */
  readonly ask?: ((question: string) => Promise<string>) | undefined;
}

const spellings: Record<string, DatasetUnit> = { radian: "rad", degree: "deg", "°": "deg", percent: "-100..100" };
const choices = `rad, deg, m, mm, percent (-100..100 of a joint's travel) or 0..100`;
const radiansPerCalibrationTick = (2 * Math.PI) / 4095;
const calibrationSchema = z.object({ range_min: z.int(), range_max: z.int() });

function parseUnit(text: string): DatasetUnit {
  const word = text.trim().toLowerCase().replace(/s$/, "");
  const unit = datasetUnits.find((known) => known === word) ?? (Object.hasOwn(spellings, word) && spellings[word]);
  if (!unit) throw new InputError(`"${text.trim()}" is not a unit. Expected ${choices}.`);
  return unit;
}

/** Units by joint name. The one for all other joints is under "". */
function parseUnits(text: string, joints: readonly string[]): Map<string, DatasetUnit> {
  const entries = text.split(",").filter((entry) => entry.trim() !== "");
  return new Map(
    entries.map((entry) => {
      const split = entry.lastIndexOf("=");
      const joint = entry.slice(0, Math.max(0, split)).trim();
      if (joint && !joints.includes(joint)) {
        throw new InputError(`--units: the dataset has no joint "${joint}". ${suggest(joint, joints)}`);
      }
      return [joint, parseUnit(entry.slice(split + 1))];
    }),
  );
}

/** A joint's travel by the robot file, or by what is known of the SO arms. */
export function travelOf(dataset: RecordedRobot, joint: Pick<RecordedJoint, "name" | "position">): Range | undefined {
  const names = dataset.joints.map(({ name }) => name);
  if (findSoArm(dataset.name, names)) return soTravel(joint);
  return typeof joint.position === "object" ? joint.position : undefined;
}

/** How each joint's values become SI units. What the dataset does not state is asked for, never guessed. */
export async function chooseScales(
  { setup, scales, hint }: Importable,
  robot: RecordedRobot | undefined,
  { units = "", calibration, ask }: UnitOptions,
  report: Reporter,
): Promise<JointScale[]> {
  const names = setup.robot.joints.map(({ name }) => name);
  const isSoArm = findSoArm(setup.robot.name, names) !== null;
  const given = parseUnits(units, names);
  const calibrated = calibration === undefined ? undefined : Config.fromFile(calibration);
  const askFor = async (joint: string, question: string, example: string): Promise<DatasetUnit> => {
    if (!ask) throw new InputError(`${question} Give it as in --units ${example}, choosing from ${choices}.`);
    given.set(joint, parseUnit(await ask(`${question} Type ${choices}:`)));
    return given.get(joint)!;
  };
  const unitOf = async (name: string): Promise<DatasetUnit> => {
    if (given.has(name)) return given.get(name)!;
    const advice = isSoArm ? " LeRobot has used deg for the SO arms since version 0.4.4, and percent before." : "";
    const question = `${`${setup.source} does not say which unit its joints are in. ${hint}`.trim()}${advice}`;
    const unit = given.get("") ?? (await askFor("", question, "deg"));
    // Beside either of these units, LeRobot's own robots have their gripper from 0 to 100.
    if (!isGripper(name) || (unit !== "deg" && unit !== "-100..100")) return unit;
    if (isSoArm) return "0..100";
    return askFor(name, `A gripper often has a unit of its own. Which is that of "${name}"?`, `deg,${name}=0..100`);
  };

  const chosen: JointScale[] = [];
  const estimated: string[] = [];
  for (const name of names) {
    const joint = robot?.joints.find((known) => known.name === name);
    if (scales && Object.hasOwn(scales, name) && !given.has(name) && !given.has("")) {
      chosen.push({ ...scales[name], unit: joint?.unit ?? scales[name].unit });
      continue;
    }
    const unit = await unitOf(name);
    const scale = scaleOf(unit, joint?.gripper, () => {
      if (calibrated && unit === "-100..100") {
        const { range_min, range_max } = calibrated.at(name).parse(calibrationSchema);
        const half = ((range_max - range_min) / 2) * radiansPerCalibrationTick;
        return [-half, half];
      }
      const travel = travelOf(setup.robot, joint ?? { name });
      if (!travel)
        throw new InputError(`"${name}" is in ${unit} of its travel. Give that in a robot file, with --robot.`);
      if (unit === "-100..100") estimated.push(name);
      return travel;
    });
    const isLength = unit === "m" || unit === "mm" || (unit !== "deg" && joint?.unit === "m");
    chosen.push({ ...scale, unit: isLength ? "m" : "rad" });
  }
  if (estimated.length > 0) {
    report(`-100..100 is taken as the nominal travel of ${estimated.join(", ")}. --calibration gives the arm's own.`);
  }
  return chosen;
}
