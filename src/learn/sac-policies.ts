// The kinds of policy that SAC's actor can give.
import type { Tensor } from "@tensorflow/tfjs-core";
import { InputError } from "../core/errors.js";
import type { State } from "../graph/state.js";
import type { Sizes } from "./agent.js";
import { Categorical, ExpectedChoice } from "./choices.js";
import { Deterministic } from "./deterministic.js";
import type { SacSettings } from "./settings.js";
import { SquashedGaussian } from "./squashed-gaussian.js";

export interface Distribution {
  /** As `Agent.exploit` gives it. */
  mode(): Tensor;
  /** As `Agent.explore` gives it. */
  explore(state: State, noise: Tensor): Tensor;
  /** Actions as a critic takes them, and their log-probabilities, [rows, 1]. Both are differentiable. */
  draw(state: State): { actions: Tensor; logProbabilities: Tensor };
}

export interface PolicyKind {
  /** Of the actor. */
  readonly outputs: number;
  /** Absent if the policy has no entropy to steer. */
  readonly targetEntropy?: number;
  readonly from: (outputs: Tensor) => Distribution;
}

export function policyKind({ action, choices }: Sizes, settings: SacSettings): PolicyKind {
  if (choices) {
    if (settings.deterministicActor) throw new InputError("sac.deterministicActor needs continuous actions.");
    const Kind = settings.discrete === "gumbel" ? Categorical : ExpectedChoice;
    // A choice's entropy is never negative, so a negative target would only ever lower the temperature.
    const targetEntropy = settings.targetEntropyShare * Math.log(choices);
    return { outputs: choices, targetEntropy, from: (logits) => new Kind(logits) };
  }
  if (settings.deterministicActor) {
    return { outputs: action, from: (outputs) => new Deterministic(outputs, { deviation: 0.1, clip: 0.25 }) };
  }
  const targetEntropy = settings.targetEntropyPerDimension * action;
  return { outputs: 2 * action, targetEntropy, from: (parameters) => new SquashedGaussian(parameters) };
}
