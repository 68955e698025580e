import { existsSync } from "node:fs";
import { basename } from "node:path";
import { estimateMean } from "../../monitor/interval.js";
import type { Chart, Sheet, Table } from "../../monitor/page/content.js";
import type { Scalar } from "../../monitor/page/scalar-log.js";
import { meanOf, trainingSheet, type ShownRun } from "../../monitor/page/training-sheet.js";
import type { SweepFolder } from "../sweep/folder.js";
import { describeEstimate, rankingTable, rankTrials } from "../sweep/ranking.js";
import { readRun } from "./shown-run.js";

/** As many as the palette has colours. */
const mostPlotted = 8;
const mostWithIntervals = 3;
const mostRows = 500;

interface ShownTrial {
  readonly label: string;
  readonly runs: readonly ShownRun[];
}

function scalarsOf({ runs }: ShownTrial, tag: string): Scalar[] {
  return runs.flatMap(({ scalars }) => scalars.get(tag) ?? []);
}

function meanRun(trial: ShownTrial): ShownRun {
  const { label, runs } = trial;
  const scalars = [...runs[0].scalars.keys()].map((tag) => [tag, meanOf(scalarsOf(trial, tag))] as const);
  return { label, name: runs[0].name, experiment: label, scalars: new Map(scalars) };
}

/** The mean and the ends of its interval, at the steps that every seed logged. */
function intervalTable(scalars: readonly Scalar[]): Table {
  const byStep = scalars.map(({ steps, values }) => new Map(steps.map((step, index) => [step, values[index]])));
  const shared = (scalars[0]?.steps ?? []).filter((step) => byStep.every((values) => values.has(step)));
  const steps = shared.filter((_, index) => (shared.length - 1 - index) % Math.ceil(shared.length / mostRows) === 0);
  const estimates = steps.map((step) => estimateMean(byStep.map((values) => values.get(step)!)));
  const ends = [0, 1].map((end) => estimates.map(({ interval }) => interval?.[end] ?? null));
  return [steps, estimates.map(({ mean }) => mean), ...ends];
}

function intervalCharts(trials: readonly ShownTrial[]): Chart[] {
  const tables = trials.map((trial) => intervalTable(scalarsOf(trial, "train/return")));
  if (!tables.some(([, , lows]) => lows.some((low) => low !== null))) return [];
  const lines = trials.flatMap(({ label }, colour) => [
    { label, colour, style: "bold" as const },
    ...["from", "to"].map((end) => ({ label: end, colour, style: "faint" as const })),
  ]);
  return [{ title: "Return, with 95% intervals", xUnit: "steps", wide: true, lines, tables }];
}

/** Every trial in a table, best first, and the curves of the best, each the mean of its seeds. */
export function sweepSheet(folder: SweepFolder): Sheet {
  const record = folder.read();
  const ranking = rankTrials(record);
  const trials = ranking.slice(0, mostPlotted).flatMap(({ trial, seeds }) => {
    const kept = seeds.map((seed) => folder.run(trial, seed)).filter((run) => existsSync(run.file("config")));
    return kept.length > 0 ? { label: `trial ${trial}`, runs: kept.map(readRun) } : [];
  });
  const curves = trials.length > 1 ? trials.map(meanRun) : trials[0]?.runs;
  const [headings, ...rows] = rankingTable(ranking);
  return {
    title: record.name,
    subtitle:
      `${basename(folder.path)}: each run's last policy on the same ${record.episodes} episodes. ` +
      "In brackets, 95% confidence intervals over the seeds.",
    figures: [
      ["Trials", String(ranking.length)],
      ["Seeds", String(record.seeds.length)],
      ["Best return", describeEstimate(ranking[0]?.meanReturn ?? null)],
    ],
    listing: { headings, rows: rows.map((cells) => ({ cells })) },
    charts: [...intervalCharts(trials.slice(0, mostWithIntervals)), ...(curves ? trainingSheet(curves).charts : [])],
  };
}
