import type { Tensor } from "@tensorflow/tfjs-core";
import type { Random } from "../core/random.js";
import type { Shape } from "./graph.js";

/** A named array that lives on the engine's device between runs. */
export interface Variable {
  readonly name: string;
  readonly shape: Shape;
  /** Gives each element its first value, in order. Zero if absent. */
  readonly initial?: (random: Random) => number;
  /** Starts as a copy of another variable instead. */
  readonly startsAs?: Variable;
}

/** All that a step may use besides TensorFlow.js operations. Anything else that it reads is frozen when traced. */
export interface State {
  /** The variable's value, including this step's earlier writes. */
  read(variable: Variable): Tensor;
  write(variable: Variable, value: Tensor): void;
  /** Fresh on every run, strictly between 0 and 1. */
  uniform(shape: Shape): Tensor;
  /** `rows` rows drawn with replacement from the first `count` of a table, fresh on every run. */
  sampleRows(table: Tensor, count: Tensor, rows: number): Tensor;
  /** The rows of a table at `indices`, [rows, 1], each rounded down. */
  gatherRows(table: Tensor, indices: Tensor): Tensor;
}

export type Step = (state: State) => void;
