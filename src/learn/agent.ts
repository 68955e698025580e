import type { Tensor } from "@tensorflow/tfjs-core";
import type { State } from "../graph/state.js";

export interface Sizes {
  readonly observation: number;
  readonly action: number;
}

/** Transitions, one to a row. Observations are as the networks take them, and actions are in -1..1. */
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
}

/** One update. It returns scalars worth plotting, by name. */
export type Update = (state: State, batch: Batch) => Record<string, Tensor>;

/** An algorithm. Its methods are traced once, so they may use only tensors and `state`. */
export interface Agent {
  /** Actions in -1..1 to train with. `noise` is standard normal, and shaped like them. */
  explore(state: State, observations: Tensor, noise: Tensor): Tensor;
  /** Actions in -1..1 to evaluate and deploy. */
  exploit(state: State, observations: Tensor): Tensor;
  readonly updates: Readonly<Record<string, Update>>;
  /** Moves the policy toward the batch's actions. */
  readonly clone: Update;
  /** Which of `updates` comes after `count` earlier ones. */
  updateAfter(count: number): string;
}
