import { estimateMean, type Estimate } from "../../monitor/interval.js";
import { formatNumber, formatShare } from "../../monitor/page/format.js";
import type { Score, SweepRecord, Trial } from "./folder.js";
import { overridesOf } from "./space.js";

export interface RankedTrial {
  readonly trial: number;
  /** Each `key=value`, for --set. */
  readonly settings: readonly string[];
  /** Those whose runs were scored. */
  readonly seeds: readonly number[];
  readonly failures: number;
  /** These are over the seeds, and null where none was scored. */
  readonly meanReturn: Estimate | null;
  readonly successRate: Estimate | null;
  /** Its return less the first trial's, paired by seed. */
  readonly difference: Estimate | null;
}

function scoreOf({ runs }: Trial, seed: number): Score | undefined {
  return runs[seed] && "meanReturn" in runs[seed] ? runs[seed] : undefined;
}

function estimateOf(values: readonly (number | undefined)[]): Estimate | null {
  const known = values.filter((value) => Number.isFinite(value)) as number[];
  return known.length > 0 ? estimateMean(known) : null;
}

/** Best first. A trial that lacks a seed comes after all that have every one, since its bad luck may be missing. */
export function rankTrials({ trials, seeds }: SweepRecord): RankedTrial[] {
  const returnOf = (trial: number, seed: number): number => scoreOf(trials[trial], seed)?.meanReturn ?? NaN;
  const ranked = trials
    .map((trial, index) => {
      const success = estimateOf(seeds.map((seed) => scoreOf(trial, seed)?.successRate));
      return {
        trial: index,
        settings: overridesOf(trial.point),
        seeds: seeds.filter((seed) => scoreOf(trial, seed)),
        failures: Object.values(trial.runs).filter((run) => "failure" in run).length,
        meanReturn: estimateOf(seeds.map((seed) => returnOf(index, seed))),
        successRate: success && {
          mean: success.mean,
          interval: success.interval && ([Math.max(0, success.interval[0]), Math.min(1, success.interval[1])] as const),
        },
      };
    })
    .sort((a, b) => b.seeds.length - a.seeds.length || (b.meanReturn?.mean ?? 0) - (a.meanReturn?.mean ?? 0));
  return ranked.map((row, place) => {
    const differences = seeds.map((seed) => returnOf(row.trial, seed) - returnOf(ranked[0].trial, seed));
    return { ...row, difference: place > 0 ? estimateOf(differences) : null };
  });
}

export function describeEstimate(estimate: Estimate | null, format: (value: number) => string = formatNumber): string {
  if (!estimate) return "–";
  return format(estimate.mean) + (estimate.interval ? ` (${estimate.interval.map(format).join(" to ")})` : "");
}

/** The headings, then a row for each trial. */
export function rankingTable(ranking: readonly RankedTrial[]): string[][] {
  const columns: [heading: string, cell: (row: RankedTrial) => string][] = [
    ["Trial", ({ trial }) => String(trial)],
    ["Settings", ({ settings }) => settings.join(" ") || "as written"],
    ["Seeds", ({ seeds, failures }) => `${seeds.length}${failures > 0 ? ` (${failures} failed)` : ""}`],
    ["Return", ({ meanReturn }) => describeEstimate(meanReturn)],
    ["Success rate", ({ successRate }) => describeEstimate(successRate, formatShare)],
    ["Against the best", ({ difference }) => describeEstimate(difference)],
  ];
  const shown = columns.filter(([, cell]) => ranking.some((row) => cell(row) !== "–"));
  return [shown.map(([heading]) => heading), ...ranking.map((row) => shown.map(([, cell]) => cell(row)))];
}
