import type { Tensor } from "@tensorflow/tfjs-core";
import type { State } from "../graph/state.js";
import type { LearnerSettings } from "./settings.js";

export interface Sizes {
  readonly observation: number;
  readonly action: number;
  /** Where the action is one of this many choices, and not a vector. */
  readonly choices?: number | undefined;
}

/** Transitions, one to a row. Observations are as the networks take them. Actions are in -1..1, or one-hot choices. */
export interface Batch {
  readonly observations: Tensor;
  readonly actions: Tensor;
  /** [rows, 1]: the discounted sum of the rewards between the two observations. */
  readonly rewards: Tensor;
  readonly nextObservations: Tensor;
  /** [rows, 1]: the weight of the next observation's value. Zero after a terminal state. */
  readonly discounts: Tensor;
  /** How many of the rows, from the first, are demonstrations. */
  readonly demonstratedRows?: number;
  /** Under prioritised replay, takes the critics' `errors` as new priorities, and gives each row's weight, [rows, 1]. */
  readonly weigh?: (errors: Tensor) => Tensor;
}

/** Scalars worth plotting, by name. */
export type Metrics = Record<string, Tensor>;
export type Update = (state: State, batch: Batch) => Metrics;

/**
 * An algorithm. Its methods are traced once, so they may use only tensors and `state`.
 * `explore` and `exploit` give actions in -1..1, or a score for each choice, of which the highest is taken.
 */
export interface Agent {
  /** Acts in training. `noise` is standard normal, with a column for each action dimension. */
  explore(state: State, observations: Tensor, noise: Tensor): Tensor;
  /** Acts in evaluation and deployment. */
  exploit(state: State, observations: Tensor): Tensor;
  readonly updates: Readonly<Record<string, Update>>;
  /** Which of `updates` comes after `count` earlier ones. */
  updateAfter(count: number): string;
  /** Moves the policy toward the batch's actions. */
  readonly clone?: Update;
  /** On-policy: each time `rows` new steps have come it makes `updates` updates, whose batch is those steps in order. */
  readonly rollout?: { readonly rows: number; readonly updates: number };
}

/** Throws an `InputError` if the algorithm cannot take such actions. */
export type MakeAgent = (sizes: Sizes, settings: LearnerSettings, copies: number) => Agent;
