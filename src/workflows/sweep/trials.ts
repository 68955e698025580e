// Which trial comes next: the grid's next point, or Optuna's.
import { Optimizer } from "../../../adapters/mujoco/index.js";
import { deriveSeed } from "../../core/random.js";
import type { Reporter } from "../../core/reporter.js";
import type { SweepRecord } from "./folder.js";
import { rankTrials } from "./ranking.js";
import { gridPoint, gridSize, rounded, type Point } from "./space.js";

export function trialCount({ searched, space }: SweepRecord): number {
  return searched === null ? gridSize(space) : 1 + searched;
}

/** A trial with a failed run counts as the worst so far, which turns the search away from it. */
function historyOf(record: SweepRecord): { point: Point; score: number | null }[] {
  const ranking = rankTrials(record);
  const scores = ranking.flatMap(({ meanReturn }) => meanReturn?.mean ?? []);
  return ranking
    .filter(({ trial }) => trial > 0)
    .sort((a, b) => a.trial - b.trial)
    .map(({ trial, seeds, failures, meanReturn }) => {
      const { point } = record.trials[trial];
      if (failures > 0) return { point, score: scores.length > 0 ? Math.min(...scores) - 1 : null };
      return { point, score: seeds.length === record.seeds.length ? meanReturn!.mean : null };
    });
}

/** The runs still to do. It adds each new trial to `record` only when a run of it is asked for. */
export async function* runsToDo(
  record: SweepRecord,
  report?: Reporter,
): AsyncGenerator<{ trial: number; seed: number }> {
  let optimizer: Optimizer | undefined;
  async function pointOf(trial: number): Promise<Point> {
    if (record.searched === null) return gridPoint(record.space, trial);
    if (trial === 0) return {};
    optimizer ??= await Optimizer.start({ report });
    const seed = deriveSeed(record.seeds[0], "search", trial);
    return rounded(await optimizer.suggest(record.space, historyOf(record), seed), record.space);
  }

  try {
    for (let trial = 0; trial < trialCount(record); trial++) {
      record.trials[trial] ??= { point: await pointOf(trial), runs: {} };
      for (const seed of record.seeds) if (!record.trials[trial].runs[seed]) yield { trial, seed };
    }
  } finally {
    await optimizer?.close();
  }
}
