// What training on a robot leaves in its folder as it goes: logs, policies and checkpoints.
import { stringify } from "yaml";
import type { Reporter } from "../../core/reporter.js";
import type { Learner } from "../../learn/learner.js";
import { EventFile } from "../../monitor/tensorboard.js";
import { encodePolicy } from "../../policy/file.js";
import { replaceFile } from "../../store/atomic.js";
import { writeCheckpoint } from "../../store/checkpoint.js";
import type { RunFolder } from "../../store/run-folder.js";
import type { RunRecord } from "../run-keeper.js";
import type { PractisedEpisode } from "./experience.js";
import type { LearnerResult, LearnerSetup, Tally } from "./messages.js";

export interface RobotRunRecord extends RunRecord {
  /** `capacity` is that of the demonstrations. */
  readonly onRobot: { readonly tally: Tally; readonly capacity: number };
}

const episodesAveraged = 20;

export class RobotRun {
  readonly #events: EventFile;
  readonly #recent: PractisedEpisode[] = [];
  #savedAtMs = 0;

  static async open(
    ...parts: [RunFolder, LearnerSetup, Learner, RobotRunRecord["onRobot"], Reporter]
  ): Promise<RobotRun> {
    const run = new RobotRun(...parts);
    const { folder, setup, learner, report } = run;
    const { environment, settings } = setup.experiment;
    const { engine, detail } = learner.session.description;
    report(`Training ${setup.spec.name} on the robot, in ${folder.path}`);
    report(`Engine ${engine}: ${detail}`);
    await replaceFile(folder.file("config"), stringify({ ...environment, ...settings }));
    await run.save();
    return run;
  }

  private constructor(
    readonly folder: RunFolder,
    readonly setup: LearnerSetup,
    readonly learner: Learner,
    readonly onRobot: RobotRunRecord["onRobot"],
    readonly report: Reporter,
  ) {
    this.#events = new EventFile(folder.file("tensorboard"), onRobot.tally.steps);
  }

  addEpisode(episode: PractisedEpisode): void {
    const { totalReward, succeeded } = episode;
    const { steps, episodes } = this.onRobot.tally;
    if (this.#recent.push(episode) > episodesAveraged) this.#recent.shift();
    const success = succeeded !== undefined && { "train/success": Number(succeeded) };
    this.#events.scalars(steps, { "train/return": totalReward, ...success });
    const verdict = succeeded === undefined ? "" : succeeded ? ", success" : ", failure";
    const progress = `Step ${steps} of ${this.setup.experiment.settings.steps}, ${this.learner.updates} updates.`;
    this.report(`Episode ${episodes}: return ${totalReward.toFixed(1)}${verdict}. ${progress}`);
  }

  async saveIfDue(): Promise<void> {
    const gapMs = 1000 * Math.max(1, this.setup.experiment.settings.checkpointSeconds);
    if (performance.now() - this.#savedAtMs >= gapMs) await this.save();
  }

  /** Writes the checkpoint, then the latest policy. */
  async save(): Promise<void> {
    const { folder, setup, learner, onRobot } = this;
    if (learner.hasMetrics) this.#events.scalars(onRobot.tally.steps, await learner.metrics());
    const record: RobotRunRecord = { experiment: setup.experiment, bestReturn: null, onRobot };
    await writeCheckpoint(folder.file("checkpoint"), record, learner.save());
    const { network, examples, range } = await learner.policy();
    await replaceFile(folder.file("policy"), encodePolicy(setup.spec, network, examples, range));
    this.#savedAtMs = performance.now();
  }

  async close(): Promise<LearnerResult> {
    await this.save().finally(() => this.#events.close());
    const { folder, learner } = this;
    const { steps, episodes, takeOverSteps } = this.onRobot.tally;
    const { engine, device } = learner.session.description;
    const recent = this.#recent;
    const mean = (field: keyof PractisedEpisode): number =>
      recent.reduce((sum, episode) => sum + Number(episode[field]), 0) / recent.length;
    return {
      steps,
      episodes,
      takeOverSteps,
      updates: learner.updates,
      engine,
      device,
      policy: folder.file("policy"),
      folder: folder.path,
      ...(recent.length > 0 && { meanReturn: mean("totalReward") }),
      ...(recent[0]?.succeeded !== undefined && { successRate: mean("succeeded") }),
    };
  }
}
