// How much delay, payload and noise a policy tolerates.
import { suggest } from "../config/nearest.js";
import { convert, type Unit } from "../config/units.js";
import { InputError } from "../core/errors.js";
import type { Policy } from "../core/policy.js";
import type { Chart } from "../monitor/page/content.js";
import { formatNumber, formatShare } from "../monitor/page/format.js";
import { loadPolicy } from "../policy/load.js";
import { handOf } from "../robot/identification/model-fit.js";
import { parseModel } from "../robot/model/read.js";
import { plainModelName } from "../robot/simulated/plain-model.js";
import type { Randomization } from "../robot/simulation/randomization.js";
import { parseRobotSource, type RobotSource } from "../robot/source.js";
import { describeEvaluation, evaluate, type EvaluateOptions, type Evaluation } from "./evaluate.js";
import { reportPath, writeSheet } from "./page/report-file.js";

export type Swept = "delay" | "payload" | "noise";

export interface ToleranceOptions extends Omit<EvaluateOptions, "env" | "video" | "view"> {
  /** Each is "delay", "payload", "noise" or "all", or has its own values, as in "delay=0,50 ms,0.1". */
  readonly sweep: readonly string[];
  /** Must end in `.html`, and is replaced if it exists. By default, `sweep.html`. */
  readonly out?: string | undefined;
}

export interface Sweep {
  readonly of: Swept;
  /** Of each point's `value`. */
  readonly unit: string;
  readonly points: (Omit<Evaluation, "returns"> & { value: number })[];
}

export interface Tolerance {
  readonly file: string;
  readonly sweeps: Sweep[];
}

interface Kind {
  readonly unit: Unit;
  readonly most: number;
  readonly shown: Chart["xUnit"];
  /** In the unit that is shown. */
  readonly usual: readonly number[];
}

const kinds: Record<Swept, Kind> = {
  delay: { unit: "s", most: 1, shown: "ms", usual: [0, 40, 80, 120, 160, 240] },
  payload: { unit: "kg", most: 1000, shown: "g", usual: [0, 50, 100, 200, 400, 800] },
  noise: { unit: "rad", most: 0.2, shown: "deg", usual: [0, 0.1, 0.25, 0.5, 1, 2] },
};
const mostPoints = 50;
const usualEpisodes = 48;

function shownValue(of: Swept, value: number): number {
  return Number((value / convert(`1 ${kinds[of].shown}`, kinds[of].unit)).toPrecision(4));
}

function parseSweep(text: string): [Swept, number[]] {
  const [, name, list] = /^\s*([^=]*?)\s*(?:=(.*))?$/s.exec(text)!;
  if (!Object.hasOwn(kinds, name)) {
    throw new InputError(`"${name}" cannot be swept. ${suggest(name, [...Object.keys(kinds), "all"])}`);
  }
  const { unit, most, shown, usual } = kinds[name as Swept];
  const values = (list?.split(",") ?? usual.map((value) => `${value} ${shown}`)).map((written) => {
    const value = convert(written, unit);
    if (value >= 0 && value <= most) return value;
    throw new InputError(`${name}: expected 0 to ${most} ${unit}, such as "${usual[1]} ${shown}", found "${written}".`);
  });
  if (values.length > mostPoints) throw new InputError(`${name}: expected at most ${mostPoints} values.`);
  return [name as Swept, [...new Set(values)].sort((a, b) => a - b)];
}

function payloadPoint({ randomize, robot, model }: RobotSource): string | undefined {
  return randomize.payload?.at ?? (model.name === plainModelName ? undefined : handOf(robot, parseModel(model)));
}

function fixedAt(of: Swept, value: number, hand: string | undefined): Partial<Randomization> {
  if (of === "delay") return { delay: [value, value], observationDelay: [0, 0] };
  return of === "noise" ? { encoderNoise: [value, value] } : { payload: { mass: [value, value], at: hand! } };
}

function chartOf({ of, points }: Sweep): Chart {
  const hasSuccess = points[0].successRate !== undefined;
  const scores = points.map(({ successRate, meanReturn }) => (hasSuccess ? 100 * successRate! : meanReturn));
  return {
    title: `${hasSuccess ? "Success" : "Return"} against ${of}`,
    ...(hasSuccess && { unit: "%", limits: [0, 100] }),
    xUnit: kinds[of].shown,
    lines: [{ label: "", colour: 0, style: "dots" }],
    tables: [[points.map(({ value }) => shownValue(of, value)), scores]],
  };
}

/** Scores a robot's policy on the same episodes at each value, with all else as in training, and plots the scores. */
export async function evaluateTolerance(policyOrPath: Policy | string, options: ToleranceOptions): Promise<Tolerance> {
  const file = reportPath(options.out ?? "sweep.html");
  const policy = typeof policyOrPath === "string" ? await loadPolicy(policyOrPath) : policyOrPath;
  const { name } = policy.spec;
  if (policy.spec.source.kind !== "robot") throw new InputError(`A sweep needs a robot's policy, unlike ${name}.`);
  const source = parseRobotSource(policy.spec.source);
  const hand = payloadPoint(source);
  const all = Object.keys(kinds).filter((kind) => kind !== "payload" || hand !== undefined);
  const planned = new Map(options.sweep.flatMap((text) => (text === "all" ? all : text)).map(parseSweep));
  if (planned.size === 0) throw new InputError("Expected something to sweep: delay, payload, noise or all.");
  if (planned.has("payload") && hand === undefined) {
    throw new InputError(`${name} has no hand to carry a payload. Train it with a model and "randomize.payload".`);
  }

  const episodes = options.episodes ?? usualEpisodes;
  const sweeps: Sweep[] = [];
  for (const [of, values] of planned) {
    const points: Sweep["points"] = [];
    for (const value of values) {
      const changed = { ...source, randomize: { ...source.randomize, ...fixedAt(of, value, hand) } };
      const evaluation = await evaluate(
        { ...policy, spec: { ...policy.spec, source: changed } },
        { ...options, episodes },
      );
      options.report?.(`${of} ${shownValue(of, value)} ${kinds[of].shown}: ${describeEvaluation(evaluation)}`);
      const { returns: _returns, ...scores } = evaluation;
      points.push({ value, ...scores });
    }
    sweeps.push({ of, unit: kinds[of].unit, points });
  }
  const rows = sweeps.flatMap(({ of, points }) =>
    points.map(({ value, successRate, meanReturn, faults }) => ({
      cells: [
        `${of} ${shownValue(of, value)} ${kinds[of].shown}`,
        formatShare(successRate),
        formatNumber(meanReturn),
        String(faults),
      ],
    })),
  );
  await writeSheet(file, {
    title: name,
    subtitle: "One value fixed at a time, with all else drawn as in training",
    figures: [["Episodes at each value", formatNumber(episodes)]],
    charts: sweeps.map(chartOf),
    listing: { headings: ["With", "Success", "Return", "Stopped by the gate"], rows },
  });
  return { file, sweeps };
}
