// What passes between the control loop's process and the learner's.
import type { EnvironmentSpec } from "../../core/environment.js";
import type { Program } from "../../graph/graph.js";
import type { EngineChoice } from "../engines.js";
import type { Experiment } from "../experiment.js";
import type { TrainOptions } from "../train.js";

/** One tick of the robot, as the learner takes it. */
export interface Transition {
  readonly observation: Float32Array;
  /** In -1..1. */
  readonly action: Float32Array;
  readonly next: Float32Array;
  readonly reward: number;
  /** A value of `Outcome`. A stop gives none: the next transition is then the first of an episode. */
  readonly outcome: number;
  readonly isFirst: boolean;
  readonly isTakeOver: boolean;
  /** Undefined if the task has no notion of success. */
  readonly succeeded: boolean | undefined;
}

export interface LearnerSetup
  extends Pick<EngineChoice, "device" | "engine">, Pick<TrainOptions, "demos" | "demoRewards"> {
  readonly experiment: Experiment;
  readonly spec: EnvironmentSpec;
  /** The run's folder. By default, a new one under `runs/`. */
  readonly out: string | undefined;
  /** A checkpoint to take the networks from, or with `resumes` everything. */
  readonly checkpoint: string | undefined;
  readonly resumes: boolean;
}

/** Counted from the run's start, across resumes. */
export interface Tally {
  steps: number;
  episodes: number;
  takeOverSteps: number;
  /** How many of the first steps are taken at random. */
  randomSteps: number;
}

export interface LearnerStart {
  readonly program: Program;
  readonly weights: Map<string, Float32Array>;
  readonly tally: Tally;
}

export interface LearnerResult extends Omit<Tally, "randomSteps"> {
  readonly updates: number;
  readonly engine: string;
  readonly device: "cpu" | "gpu";
  /** The path of the latest policy. */
  readonly policy: string;
  readonly folder: string;
  /** Of the latest 20 episodes of this call that ran to their end, exploration included. */
  readonly meanReturn?: number;
  readonly successRate?: number;
}

export type ToLearner =
  | { readonly kind: "setup"; readonly setup: LearnerSetup }
  | { readonly kind: "transition"; readonly transition: Transition }
  | { readonly kind: "finish" };

export type FromLearner =
  | { readonly kind: "started"; readonly start: LearnerStart }
  | { readonly kind: "weights"; readonly weights: Map<string, Float32Array> }
  | { readonly kind: "note"; readonly text: string }
  | { readonly kind: "finished"; readonly result: LearnerResult }
  | { readonly kind: "failed"; readonly text: string; readonly isBadInput: boolean };
