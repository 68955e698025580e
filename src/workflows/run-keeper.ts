// What a training run leaves in its folder as it goes: logs, evaluations, policies and checkpoints.
import type { Environment } from "../core/environment.js";
import { deriveSeed } from "../core/random.js";
import type { Reporter } from "../core/reporter.js";
import type { Episode, Training } from "../learn/training.js";
import { EventFile } from "../monitor/tensorboard.js";
import { decodePolicy, encodePolicy } from "../policy/file.js";
import { replaceFile } from "../store/atomic.js";
import { writeCheckpoint } from "../store/checkpoint.js";
import type { RunFolder } from "../store/run-folder.js";
import { openEnvironment } from "./environments.js";
import { describeEvaluation, mostEvaluationCopies, playEpisodes } from "./evaluate.js";
import type { Evaluation } from "./evaluate.js";
import type { Experiment } from "./experiment.js";

/** What a checkpoint holds besides the state of training. */
export interface RunRecord {
  readonly experiment: Experiment;
  readonly bestReturn: number | null;
  /** The size of the demonstration buffer. */
  readonly demonstratedSteps?: number | undefined;
}

export interface KeeperOptions {
  readonly report: Reporter;
  readonly signal?: AbortSignal;
  readonly onEvaluation?: (evaluation: Evaluation, steps: number) => void;
}

const stepsPerLog = 1000;
const episodesAveraged = 20;
/** However large replay grows, saving it takes at most this share of the time. */
const mostShareSaving = 0.05;

export class RunKeeper {
  /** Of the latest training episodes. */
  meanReturn: number | undefined;
  evaluation: Evaluation | undefined;
  /** The step of the checkpoint on disk. */
  savedSteps: number;
  readonly #experiment: Experiment;
  readonly #events: EventFile;
  readonly #recent: Episode[] = [];
  #bestReturn: number | null;
  #evaluator: Environment | undefined;
  #logged: { steps: number; ms: number };
  #evaluatedSteps: number;
  #saveDueMs: number;

  constructor(
    readonly folder: RunFolder,
    readonly record: RunRecord,
    readonly training: Training,
    readonly options: KeeperOptions,
  ) {
    this.#experiment = record.experiment;
    this.#bestReturn = record.bestReturn;
    this.#events = new EventFile(folder.file("tensorboard"), training.steps);
    this.#logged = { steps: training.steps, ms: performance.now() };
    this.#evaluatedSteps = this.savedSteps = training.steps;
    this.#saveDueMs = performance.now() + 1000 * record.experiment.settings.checkpointSeconds;
  }

  readonly addEpisode = (episode: Episode): void => {
    if (this.#recent.push(episode) > episodesAveraged) this.#recent.shift();
    this.meanReturn = this.#recentMean("totalReward");
  };

  /** Does whatever has fallen due. */
  async afterStep(): Promise<void> {
    const { steps } = this.training;
    const { settings } = this.#experiment;
    const isDue = (last: number, every: number): boolean =>
      steps >= settings.steps || Math.floor(steps / every) > Math.floor(last / every);
    if (isDue(this.#logged.steps, stepsPerLog)) await this.#log();
    if (settings.evaluation.episodes > 0 && isDue(this.#evaluatedSteps, settings.evaluation.every))
      await this.#evaluate();
    if (steps < settings.steps && performance.now() >= this.#saveDueMs) await this.save();
  }

  /** Writes the checkpoint, then the latest policy. */
  async save(): Promise<void> {
    const startMs = performance.now();
    const record: RunRecord = { ...this.record, bestReturn: this.#bestReturn };
    await writeCheckpoint(this.folder.file("checkpoint"), record, this.training.save());
    this.savedSteps = this.training.steps;
    await replaceFile(this.folder.file("policy"), await this.#policyBytes());
    const { checkpointSeconds } = this.#experiment.settings;
    const leastGapMs = checkpointSeconds > 0 ? (performance.now() - startMs) / mostShareSaving : 0;
    this.#saveDueMs = performance.now() + Math.max(1000 * checkpointSeconds, leastGapMs);
  }

  async close(): Promise<void> {
    this.#events.close();
    await this.#evaluator?.close();
  }

  #recentMean(field: keyof Episode): number {
    return this.#recent.reduce((sum, episode) => sum + episode[field], 0) / this.#recent.length;
  }

  async #policyBytes(): Promise<Uint8Array> {
    const { network, examples, range } = await this.training.learner.policy();
    return encodePolicy(this.training.environment.spec, network, examples, range);
  }

  async #log(): Promise<void> {
    const { steps, learner } = this.training;
    const ms = performance.now();
    const played = this.#recent.length > 0;
    this.#events.scalars(steps, {
      ...(learner.hasMetrics && (await learner.metrics())),
      ...(played && { "train/return": this.#recentMean("totalReward"), "train/length": this.#recentMean("steps") }),
      "train/stepsPerSecond": (1000 * (steps - this.#logged.steps)) / (ms - this.#logged.ms),
    });
    this.#logged = { steps, ms };
  }

  /** Scores the very file that would be deployed, on its own simulator, on the same episodes each time. */
  async #evaluate(): Promise<void> {
    const { source, code, settings } = this.#experiment;
    const { episodes } = settings.evaluation;
    const { report, signal } = this.options;
    const { steps } = this.training;
    this.#evaluatedSteps = steps;
    const copies = Math.min(episodes, mostEvaluationCopies);
    this.#evaluator ??= await openEnvironment(source, { ...code, copies, processes: 1 });
    const bytes = await this.#policyBytes();
    const options = { episodes, seed: deriveSeed(settings.seed, "evaluation"), report, signal };
    this.evaluation = await playEpisodes(decodePolicy(bytes, "The latest policy"), this.#evaluator, options);

    const { meanReturn, successRate } = this.evaluation;
    const success = successRate !== undefined && { "eval/successRate": successRate };
    this.#events.scalars(steps, { "eval/return": meanReturn, ...success });
    report(`Step ${steps}: ${describeEvaluation(this.evaluation)}`);
    await replaceFile(this.folder.file("policy"), bytes);
    if (meanReturn > (this.#bestReturn ?? -Infinity)) {
      await replaceFile(this.folder.file("bestPolicy"), bytes);
      this.#bestReturn = meanReturn;
    }
    this.options.onEvaluation?.(this.evaluation, steps);
  }
}
