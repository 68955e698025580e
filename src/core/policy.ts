import type { EnvironmentSpec } from "./environment.js";

/** What a policy was made for. */
export type PolicySpec = Pick<EnvironmentSpec, "name" | "source" | "observation" | "action" | "periodSeconds">;

export interface Policy {
  readonly spec: PolicySpec;

  /** Writes the action for one raw observation into `action`, in the units of `spec.action`. Allocates nothing. */
  act(observation: Float32Array, action: Float32Array): void;
}
