import type { EnvironmentSpec } from "./environment.js";

/** What a policy was made for. */
export type PolicySpec = Pick<EnvironmentSpec, "name" | "source" | "observation" | "action" | "periodSeconds">;

/** The least and the greatest value of each observation. */
export interface ObservedRange {
  readonly low: Float32Array;
  readonly high: Float32Array;
}

export interface Policy {
  readonly spec: PolicySpec;
  /** What it saw in training, where that is known. */
  trainedRange?: ObservedRange | undefined;

  /** Writes the action for one raw observation into `action`, in the units of `spec.action`. Allocates nothing. */
  act(observation: Float32Array, action: Float32Array): void;
}
