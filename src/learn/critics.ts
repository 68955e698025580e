// Critics that each give one number, fitted by squared error.
import * as tf from "@tensorflow/tfjs-core";
import type { State } from "../graph/state.js";
import { Adam } from "./adam.js";
import type { Batch, Metrics, Sizes } from "./agent.js";
import { weighted } from "./choices.js";
import { Network, TargetWeights } from "./networks.js";
import type { ReplaySettings } from "./settings.js";

type Tensor = tf.Tensor;

/** What the policy would do at these observations, and what that is worth besides reward: [rows, 1], or 0. */
export type Choose = (observations: Tensor) => { actions: Tensor; bonus: Tensor | 0 };

/** What an actor learns from. */
export interface Critics {
  /** [rows, 1]: the lower critic's value, differentiable in the actions. */
  lowest(state: State, observations: Tensor, actions: Tensor): Tensor;
  /** One step toward the rewards plus the discounted value of what the policy does next. */
  update(state: State, batch: Batch, choose: Choose): Metrics;
  readonly targets: TargetWeights;
}

export type CriticSettings = ReplaySettings & { readonly unitWeights?: boolean };

/** The mean of `losses`, with each row weighted as prioritised replay asks. Both are [members, rows, 1]. */
export function meanLoss({ weigh }: Batch, losses: Tensor, errors: Tensor): Tensor {
  return tf.mean(weigh ? tf.mul(losses, weigh(errors)) : losses);
}

export class PlainCritics implements Critics {
  readonly network: Network;
  readonly targets: TargetWeights;
  readonly #optimizer: Adam;

  /** Where actions are choices, a critic takes only the observation, and gives a value for each. */
  constructor(
    readonly sizes: Sizes,
    readonly settings: CriticSettings,
    members = 2,
  ) {
    const { hidden, layerNorm } = settings;
    const inputs = sizes.observation + (sizes.choices ? 0 : sizes.action);
    this.network = new Network("critics", { members, inputs, hidden, outputs: sizes.choices ?? 1, layerNorm });
    this.targets = new TargetWeights(this.network, settings);
    this.#optimizer = new Adam("critics", this.network.variables, settings);
  }

  /** [members, rows, 1] */
  values(weights: Tensor[], observations: Tensor, actions: Tensor): Tensor {
    if (this.sizes.choices) return weighted(this.network.apply(weights, observations), actions);
    return this.network.apply(weights, tf.concat([observations, actions], 1));
  }

  lowest(state: State, observations: Tensor, actions: Tensor, weights = this.network.read(state)): Tensor {
    // The lower value of each choice, and only then their mean (Christodoulou, 2019).
    if (this.sizes.choices) return weighted(tf.min(this.network.apply(weights, observations), 0), actions);
    return tf.min(this.values(weights, observations, actions), 0);
  }

  update(state: State, batch: Batch, choose: Choose): Metrics {
    const { actions, bonus } = choose(batch.nextObservations);
    const next = this.lowest(state, batch.nextObservations, actions, this.targets.read(state));
    return this.fit(state, batch, tf.add(next, bonus));
  }

  /** The target is computed outside the loss, so no gradient reaches it. */
  protected fit(state: State, batch: Batch, nextValues: Tensor): Metrics {
    const wanted = tf.add(batch.rewards, tf.mul(batch.discounts, nextValues));
    const loss = this.#optimizer.minimize(state, (weights) => {
      const errors = tf.sub(this.values(weights, batch.observations, batch.actions), wanted);
      return meanLoss(batch, tf.square(errors), errors);
    });
    if (this.settings.unitWeights) this.network.projectToUnitNorm(state);
    return { "loss/critic": loss, "value/target": tf.mean(wanted) };
  }
}

/** SAC's first form (Haarnoja et al., ICML 2018): a network learns each state's value, and only it has a target. */
export class CriticsWithValueNetwork extends PlainCritics {
  override readonly targets: TargetWeights;
  readonly #value: Network;
  readonly #optimizer: Adam;

  constructor(sizes: Sizes, settings: CriticSettings) {
    super(sizes, settings);
    const { hidden, layerNorm } = settings;
    this.#value = new Network("value", { inputs: sizes.observation, hidden, outputs: 1, layerNorm });
    this.targets = new TargetWeights(this.#value, settings);
    this.#optimizer = new Adam("value", this.#value.variables, settings);
  }

  override update(state: State, batch: Batch, choose: Choose): Metrics {
    const { actions, bonus } = choose(batch.observations);
    const wanted = tf.add(this.lowest(state, batch.observations, actions), bonus);
    const loss = this.#optimizer.minimize(state, (weights) =>
      tf.mean(tf.square(tf.sub(this.#value.apply(weights, batch.observations), wanted))),
    );
    const nextValues = this.#value.apply(this.targets.read(state), batch.nextObservations);
    return { "loss/value": loss, ...this.fit(state, batch, nextValues) };
  }
}
