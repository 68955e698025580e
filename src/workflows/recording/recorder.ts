import { resolve } from "node:path";
import type { Worker } from "node:worker_threads";
import type { Signal } from "../../core/driver.js";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import { startWorker } from "../../core/worker.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import type { LoopParts } from "../../robot/loop/loop.js";
import type { TickView } from "../../robot/loop/observer.js";
import type { RecordingSetup } from "../../store/recording/episode.js";
import { planCameras } from "./camera-plans.js";
import { EpisodeMarker, type Mark } from "./episode-marker.js";
import { TickRing } from "./tick-ring.js";
import type { WriterMessage, WriterSetup } from "./writer-thread.js";

export type { Mark };

export interface RecorderOptions {
  readonly folder: string;
  /** What the robot is to do, in words. */
  readonly task: string;
  /** Where the commands come from, for people. */
  readonly source: string;
  /** By name. Their values are read on every tick. */
  readonly signals: ReadonlyMap<string, Pick<Signal, "values">>;
  readonly startsOnArming?: boolean | undefined;
  readonly python?: string | undefined;
}

export interface RecordingResult {
  readonly folder: string;
  /** How many were added and kept, cut ones included. */
  readonly episodes: number;
  /** Ticks that were lost because the disk fell too far behind. */
  readonly droppedTicks: number;
  /** The first thing that went wrong with the disk or a camera. */
  readonly error: string | null;
}

const longestTask = 10_000;

/** Records episodes of a session that it observes. The files and the cameras belong to another thread. */
export class Recorder extends EpisodeMarker {
  readonly #folder: string;
  readonly #worker: Worker;
  readonly #sends: boolean;
  readonly #ready: Promise<void>;
  readonly #ended: Promise<void>;
  #episodes = 0;
  #error: string | null = null;

  /** Resolves once the folder is checked and every camera has given a picture. */
  static async open(robot: RobotFile, parts: LoopParts, options: RecorderOptions): Promise<Recorder> {
    if (options.task.trim() === "" || options.task.length > longestTask) {
      throw new InputError(`Expected a task description of 1 to ${longestTask} characters.`);
    }
    const sizes = Object.fromEntries([...options.signals].map(([name, { values }]) => [name, values.length]));
    const { measures } = parts.driver.spec;
    const cameras = Object.keys(robot.cameras);
    const setup = { robot: robot.limits, source: options.source, measures, signals: sizes, cameras };
    const recorder = new Recorder(robot, parts, options, setup, new TickRing(setup));
    await recorder.#ready;
    return recorder;
  }

  private constructor(
    robot: RobotFile,
    parts: LoopParts,
    options: RecorderOptions,
    setup: RecordingSetup,
    ring: TickRing,
  ) {
    const { driver, clock, mayMove, report } = parts;
    const { task, python, startsOnArming = false } = options;
    const signals = Object.keys(setup.signals).map((name) => options.signals.get(name)!);
    super({ ring, signals, clock, startsOnArming, report });
    this.#folder = resolve(options.folder);
    this.#sends = mayMove || !driver.spec.physical;
    const cameras = planCameras(robot, driver, python);
    const writerSetup: WriterSetup = { folder: this.#folder, task, setup, ring: ring.shared, cameras };
    const worker = (this.#worker = startWorker(new URL("./writer-thread.js", import.meta.url), writerSetup));
    if (!this.#sends) report?.("Nothing is recorded without --arm, since no command is carried out.");

    const noteError = (message: string): void => {
      this.#error ??= message;
      report?.(`Recording failed: ${message}`);
    };
    this.#ended = new Promise((resolve) => worker.once("exit", () => resolve()));
    this.#ready = new Promise((resolve, reject) => {
      worker.on("error", (error) => {
        noteError(messageOf(error));
        reject(error);
      });
      worker.on("message", (message: WriterMessage) => {
        if (message.kind === "ready") resolve();
        else if (message.kind === "refused") reject(new (message.isBadInput ? InputError : ReinsError)(message.text));
        else if (message.kind === "failed") noteError(message.text);
        else if (message.kind === "kept") this.#episodes = message.episodes;
        else report?.(message.text);
      });
    });
  }

  override ticked(tick: TickView): void {
    if (this.#sends) super.ticked(tick);
  }

  /** Writes out what is still waiting once the session has finished, however it did. */
  async closeAfter<Result>(finished: Promise<Result>): Promise<Result & { recording: RecordingResult }> {
    const result = await finished.finally(() => {
      this.#worker.postMessage("close");
      return this.#ended;
    });
    const { droppedTicks } = this;
    return {
      ...result,
      recording: { folder: this.#folder, episodes: this.#episodes, droppedTicks, error: this.#error },
    };
  }
}
