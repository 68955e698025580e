// What `reins identify` leaves in its folder.
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { Config } from "../../config/config.js";
import { InputError, messageOf } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import { formatNumber } from "../../monitor/page/format.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import { handOf } from "../../robot/identification/model-fit.js";
import { commentedYaml } from "../../robot/import/commented-yaml.js";
import { firstExperiment } from "../../robot/import/experiment-text.js";
import { findPoint } from "../../robot/model/kinematics.js";
import { readModel } from "../../robot/model/read.js";
import { type Randomization, randomizeSchema } from "../../robot/simulation/randomization.js";
import { timingOf } from "../../safety/defaults.js";
import { replaceFile } from "../../store/atomic.js";
import { resolveExperiment } from "../experiment.js";
import { writeSheet } from "../page/report-file.js";
import { robotFields } from "../robot-environment.js";
import { comparisonCharts } from "./comparison.js";
import type { Fit, FitSetup, Fitted } from "./fit.js";

export interface FitFiles {
  /** The file for `train`. */
  readonly experiment: string;
  /** A page that plots the held-out moves. */
  readonly report: string;
}

const names = { experiment: "experiment.yaml", robot: "robot.yaml", fit: "fit.json", report: "report.html" };
const formatVersion = 1;

type Written = Record<string, unknown> & { randomize?: object };

/** The user's experiment, made to stand in another folder. */
async function readExperiment(path: string, { limits }: RobotFile): Promise<Written> {
  const config = Config.fromFile(path);
  const { task } = config.parse(z.object(robotFields));
  const { source } = await resolveExperiment(path, []);
  const [trained, found] = [(source as { robot?: typeof limits }).robot!, limits].map(({ joints }) =>
    joints.map(({ name }) => name).join(", "),
  );
  if (trained !== found) throw config.at("robot").error(`its joints are ${trained}, and this robot has ${found}.`);
  return { ...(config.value as Written), task };
}

export function fitTable({ joints }: Fit): { headings: string[]; rows: string[][] } {
  const hasModel = joints[0].gain !== undefined;
  const factors = hasModel ? (["gain", "damping", "friction"] as const) : [];
  const milliseconds = (seconds?: number): string => (seconds === undefined ? "–" : `${Math.round(1000 * seconds)} ms`);
  return {
    headings: ["joint", "delay", "lag", "backlash", ...factors, "error before", "after"],
    rows: joints.map((joint) => [
      joint.name,
      milliseconds(joint.response?.delaySeconds),
      milliseconds(joint.response?.lagSeconds),
      joint.backlash.toFixed(4),
      ...factors.map((key) => `×${joint[key]!.toFixed(2)}`),
      ...[joint.errorBefore, joint.errorAfter].map((error) => `${error.toFixed(4)} ${joint.unit}`),
    ]),
  };
}

export class FitFolder implements FitSetup {
  /** Checks all that it can, so that the robot does not move in vain. It writes nothing. */
  static async plan(out: string, robot: RobotFile, experiment: string | undefined): Promise<FitFolder> {
    const taken = Object.values(names).find((name) => existsSync(join(out, name)));
    if (taken)
      throw new InputError(`${join(out, taken)} already exists. Remove it, or give another folder with --out.`);
    const model = robot.modelPath ? readModel(robot.modelPath) : undefined;
    const written: Written =
      experiment === undefined
        ? firstExperiment(names.robot, model, robot.limits.joints, robot.limits.home)
        : await readExperiment(experiment, robot);
    const ranges = randomizeSchema.parse(written.randomize);
    const named = ranges.payload?.at;
    const hand = model && (named !== undefined && findPoint(model, named) ? named : handOf(robot.limits, model));
    return new FitFolder(resolve(out), robot, written, ranges, hand);
  }

  private constructor(
    readonly path: string,
    readonly robot: RobotFile,
    private readonly written: Written,
    readonly ranges: Randomization,
    readonly hand: string | undefined,
  ) {}

  create(): void {
    try {
      mkdirSync(this.path, { recursive: true });
      accessSync(this.path, constants.W_OK);
    } catch (error) {
      throw new InputError(`Cannot write to ${this.path}: ${messageOf(error)}`);
    }
  }

  async write({ fit, joints, heldOut, before, after }: Fitted, report?: Reporter): Promise<FitFiles> {
    const { limits } = this.robot;
    const file = (name: keyof typeof names): string => join(this.path, names[name]);
    this.create();
    await replaceFile(file("fit"), `${JSON.stringify({ format: formatVersion, ...fit }, null, 2)}\n`);
    await replaceFile(file("robot"), this.#robotText(fit, report));
    await replaceFile(file("experiment"), this.#experimentText(fit));
    const { headings, rows } = fitTable(fit);
    await writeSheet(file("report"), {
      title: limits.name,
      subtitle: "Moves that were held out of the fit",
      figures: [
        ["Delay", `${formatNumber(1000 * fit.delaySeconds)} ms`],
        ...(fit.payloadKg === undefined ? [] : [["Payload", `${formatNumber(1000 * fit.payloadKg)} g`] as const]),
        ["Error before", formatNumber(fit.errorBefore)],
        ["Error after", formatNumber(fit.errorAfter)],
      ],
      charts: comparisonCharts(heldOut, { before, fitted: after }, limits, joints),
      listing: { headings, rows: rows.map((cells) => ({ cells })) },
    });
    return { experiment: file("experiment"), report: file("report") };
  }

  #experimentText({ randomize }: Fit): string {
    // The fitted delay is the whole way round.
    const kept = { ...this.written.randomize, observationDelay: undefined };
    const remarks = {
      heading: `Written by reins identify. Train it with: reins train ${names.experiment}`,
      above: { randomize: `Ranges around the fit in ${names.fit}. What was not fitted is as it was.` },
    };
    return commentedYaml({ ...this.written, robot: names.robot, randomize: { ...kept, ...randomize } }, remarks, 3);
  }

  /** The robot for the simulator, with a latency at which the gate does not take its delay for a fault. */
  #robotText({ latencySeconds: needed }: Fit, report?: Reporter): string {
    const { limits, config, modelPath } = this.robot;
    const allowed = timingOf(limits, null).latencySeconds;
    if (needed > allowed) {
      report?.(
        `The robot answers later than the ${allowed} s that its file allows. Set "latencySeconds: ${needed}" there.`,
      );
    }
    const changes = {
      model: modelPath,
      driver: { type: "mujoco" },
      cameras: undefined,
      latencySeconds: Math.max(allowed, needed),
    };
    const heading = "Written by reins identify, for training. To move the robot, use its own file.";
    return commentedYaml({ ...(config.value as object), ...changes }, { heading, above: {} }, 2);
  }
}
