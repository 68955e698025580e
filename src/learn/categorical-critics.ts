// Critics that give a distribution of returns (Bellemare et al., 2017), as in XQC (Palenicek et al., 2025).
import * as tf from "@tensorflow/tfjs-core";
import type { State, Variable } from "../graph/state.js";
import { Adam } from "./adam.js";
import type { Batch, Metrics, Sizes } from "./agent.js";
import { logSoftmax, weighted } from "./choices.js";
import { type Choose, type Critics, meanLoss } from "./critics.js";
import { moments, Network, type Standardize, standardizeRows, TargetWeights } from "./networks.js";
import { largestScaledReturn } from "./return-scale.js";
import type { SacSettings } from "./settings.js";

type Tensor = tf.Tensor;

/** The bins span plus and minus this, which leaves room for the entropy bonus and for a better policy. */
const edge = 1.25 * largestScaledReturn;

/** Moves the `shares` that lie at `returns`, both [rows, bins], to the two nearest bins of each. */
export function projectToBins(shares: Tensor, returns: Tensor): Tensor {
  const [rows, bins] = shares.shape as [number, number];
  const places = tf.clipByValue(tf.mul(tf.add(returns, edge), (bins - 1) / (2 * edge)), 0, bins - 1);
  const distances = tf.abs(tf.sub(tf.reshape(places, [rows, bins, 1]), [[[...Array(bins).keys()]]]));
  return tf.sum(tf.mul(tf.relu(tf.sub(1, distances)), tf.reshape(shares, [rows, bins, 1])), 1);
}

export class CategoricalCritics implements Critics {
  readonly targets: TargetWeights;
  readonly #network: Network;
  readonly #optimizer: Adam;
  /** [1, bins]: the return that each bin stands for. */
  readonly #returns: number[][];

  constructor(
    sizes: Sizes,
    readonly settings: SacSettings,
    bins: number,
  ) {
    const { hidden, layerNorm, batchNorm } = settings;
    const inputs = sizes.observation + sizes.action;
    const shape = { members: 2, inputs, hidden, outputs: bins, layerNorm: layerNorm || batchNorm };
    this.#network = new Network("critics", shape);
    this.targets = new TargetWeights(this.#network, settings);
    this.#optimizer = new Adam("critics", this.#network.variables, settings);
    this.#returns = [Array.from({ length: bins }, (_, bin) => edge * ((2 * bin) / (bins - 1) - 1))];
  }

  /** Under batch norm it takes the statistics of the critics' last batch, so that no row affects another. */
  lowest(state: State, observations: Tensor, actions: Tensor): Tensor {
    const asLastBatch: Standardize = (x, layer) => {
      const [mean, scale] = this.#statistics(layer).map((variable) => state.read(variable));
      return tf.mul(tf.sub(x, mean), scale);
    };
    const inputs = tf.concat([observations, actions], 1);
    const logits = this.#network.apply(
      this.#network.read(state),
      inputs,
      this.settings.batchNorm ? asLastBatch : undefined,
    );
    return tf.min(weighted(tf.exp(logSoftmax(logits)), tf.tensor(this.#returns)), 0);
  }

  update(state: State, batch: Batch, choose: Choose): Metrics {
    const { actions, bonus } = choose(batch.nextObservations);
    const now = tf.concat([batch.observations, batch.actions], 1);
    const next = tf.concat([batch.nextObservations, actions], 1);
    const shares = tf.exp(this.#logShares(this.targets.read(state), next, now));
    const [first, second] = tf.split(shares, 2).map((member) => tf.reshape(member, shares.shape.slice(1)));
    const isFirstLower = tf.less(weighted(tf.sub(first, second), tf.tensor(this.#returns)), 0);
    const returns = tf.add(batch.rewards, tf.mul(batch.discounts, tf.add(this.#returns, bonus)));
    const wanted = projectToBins(tf.where(isFirstLower, first, second), returns);

    const loss = this.#optimizer.minimize(state, (weights) => {
      const crossEntropies = tf.neg(weighted(this.#logShares(weights, now, next, state), wanted));
      return meanLoss(batch, crossEntropies, crossEntropies);
    });
    if (this.settings.unitWeights) this.#network.projectToUnitNorm(state);
    return { "loss/critic": loss, "value/target": tf.mean(weighted(wanted, tf.tensor(this.#returns))) };
  }

  /**
   * [2, rows, bins]. Batch norm sees `others` too, since stored and fresh actions differ in distribution (CrossQ:
   * Bhatt et al., 2024). Its statistics are kept if `state` is given.
   */
  #logShares(weights: Tensor[], inputs: Tensor, others: Tensor, state?: State): Tensor {
    if (!this.settings.batchNorm) return logSoftmax(this.#network.apply(weights, inputs));
    const logits = this.#network.apply(weights, tf.concat([inputs, others]), (x, layer) => {
      for (const [index, value] of moments(x, -2).entries()) state?.write(this.#statistics(layer)[index], value);
      return standardizeRows(x);
    });
    return logSoftmax(tf.split(logits, 2, 1)[0]);
  }

  #statistics(layer: number): Variable[] {
    const shape = [2, 1, this.settings.hidden[layer]];
    return ["mean", "scale"].map((part) => ({ name: `critics.${layer}.batch.${part}`, shape }));
  }
}
