import { type ChildProcess, fork } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { InputError, ReinsError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import type { FromLearner, LearnerResult, LearnerSetup, LearnerStart, ToLearner, Transition } from "./messages.js";

/** Where both want a core, the loop gets it. */
const extraNiceness = 10;
const mostNiceness = 19;

/** The loop's handle on the learner's process. Nothing here waits for that process, but for the two promises. */
export class RemoteLearner {
  readonly started: Promise<LearnerStart>;
  /** Settles once the process has gone. */
  readonly finished: Promise<LearnerResult>;
  onWeights: (weights: ReadonlyMap<string, Float32Array>) => void = () => {};
  readonly #child: ChildProcess;

  constructor(setup: LearnerSetup, report?: Reporter) {
    const child = (this.#child = fork(new URL("./learner-process.js", import.meta.url), {
      serialization: "advanced",
      execArgv: [],
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    }));
    if (child.pid) setPriority(child.pid, Math.min(mostNiceness, getPriority() + extraNiceness));
    this.finished = new Promise((resolve, reject) => {
      let last: FromLearner | undefined;
      child.on("message", (message: FromLearner) => {
        if (message.kind === "weights") this.onWeights(message.weights);
        else if (message.kind === "note") report?.(message.text);
        else last = message;
      });
      child.on("error", reject).on("close", (status, signal) => {
        if (last?.kind === "finished") resolve(last.result);
        else if (last?.kind === "failed") reject(new (last.isBadInput ? InputError : ReinsError)(last.text));
        else
          reject(
            new ReinsError(`The learner died (${signal ?? `exit status ${status}`}). Its last checkpoint is kept.`),
          );
      });
    });
    this.started = new Promise((resolve, reject) => {
      child.on("message", (message: FromLearner) => message.kind === "started" && resolve(message.start));
      this.finished.catch(reject);
    });
    this.#send({ kind: "setup", setup });
  }

  add(transition: Transition): void {
    this.#send({ kind: "transition", transition });
  }

  /** Has it save and end. */
  close(): Promise<LearnerResult> {
    this.#send({ kind: "finish" });
    return this.finished;
  }

  /** A process that has gone is reported by `finished`. */
  #send(message: ToLearner): void {
    this.#child.send(message, () => {});
  }
}
