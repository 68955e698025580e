// Puts an algorithm together with replay, normalisation and the action bounds, as the steps that get traced.
import * as tf from "@tensorflow/tfjs-core";
import { InputError } from "../core/errors.js";
import type { EnvironmentSpec } from "../core/environment.js";
import type { Space } from "../core/spaces.js";
import type { State, Step, Variable } from "../graph/state.js";
import type { Agent, Batch, Update } from "./agent.js";
import { explorationNoise, randomActions } from "./exploration.js";
import type { Normalizer } from "./normalizer.js";
import { batchOf } from "./replay.js";
import type { Replay } from "./replay.js";

export const metricPrefix = "metric.";

export interface Parts {
  readonly spec: Pick<EnvironmentSpec, "name" | "copies" | "observation" | "action">;
  readonly agent: Agent;
  readonly replay: Replay;
  readonly demonstrations?: Replay | undefined;
  /** Absent if the networks take raw observations. */
  readonly normalizer: Normalizer | undefined;
  readonly batchSize: number;
  readonly noiseCorrelation?: number;
  /** Whether the agent starts by cloning the demonstrations. */
  readonly clones?: boolean;
}

/** Gymnasium tasks mark a missing bound with infinity, or with the largest float32. */
const largestBound = 1e30;

export function checkBounded({ name, action }: Parts["spec"]): void {
  const open = action.names.findIndex((_, index) => !(action.high[index] - action.low[index] < largestBound));
  if (open < 0) return;
  throw new InputError(
    `${name}: action "${action.names[open]}" ranges from ${action.low[open]} to ${action.high[open]}, but the policy ` +
      "needs finite bounds to scale its output to. Give the action space a low and a high for every dimension.",
  );
}

/** From -1..1 to the environment's units. The final clamp only undoes rounding. */
function toUnits(actions: tf.Tensor, { low, high }: Space): tf.Tensor {
  const middle = low.map((least, index) => (least + high[index]) / 2);
  const reach = low.map((least, index) => (high[index] - least) / 2);
  return tf.minimum(tf.maximum(tf.add(tf.mul(actions, [reach]), [middle]), [[...low]]), [[...high]]);
}

function normalized({ normalizer }: Parts, state: State, observations: tf.Tensor): tf.Tensor {
  return normalizer?.apply(state, observations) ?? observations;
}

/** Both turn `observations` into `actions` (-1..1) and `commands`: one at random, one by the policy. */
export function actingSteps(parts: Parts): Record<"wander" | "explore", Step> {
  const { spec, agent, noiseCorrelation = 0 } = parts;
  const observations: Variable = { name: "observations", shape: [spec.copies, spec.observation.names.length] };
  const shape = [spec.copies, spec.action.names.length];
  const take = (state: State, actions: tf.Tensor): void => {
    state.write({ name: "actions", shape }, actions);
    state.write({ name: "commands", shape }, toUnits(actions, spec.action));
  };
  return {
    wander: (state) => take(state, randomActions(state, shape, noiseCorrelation)),
    explore(state) {
      const seen = normalized(parts, state, state.read(observations));
      take(state, agent.explore(state, seen, explorationNoise(state, shape, noiseCorrelation)));
    },
  };
}

/** Half comes from the demonstrations, where there are any (RLPD: Ball et al., 2023). */
function drawBatch({ replay, demonstrations, batchSize }: Parts, state: State): Batch {
  const demonstratedRows = Math.floor(batchSize / 2);
  if (!demonstrations || demonstratedRows === 0) return batchOf(replay.sample(state, batchSize), replay.sizes);
  const shown = demonstrations.sample(state, demonstratedRows, replay);
  const rows = tf.concat([shown, replay.sample(state, batchSize - demonstratedRows)]);
  return { ...batchOf(rows, replay.sizes), demonstratedRows };
}

function updateStep(parts: Parts, update: Update, draw: (state: State) => Batch): Step {
  return (state) => {
    const raw = draw(state);
    const [observations, nextObservations] = [raw.observations, raw.nextObservations].map((rows) =>
      normalized(parts, state, rows),
    );
    for (const [metric, value] of Object.entries(update(state, { ...raw, observations, nextObservations }))) {
      // Zero times the old value keeps an infinity or NaN in sight, however many updates pass before anyone looks.
      const variable: Variable = { name: metricPrefix + metric, shape: [] };
      state.write(variable, tf.add(value, tf.mul(state.read(variable), 0)));
    }
  };
}

/** The acting steps, the agent's updates, and `clone` if it is called for. */
export function trainingSteps(parts: Parts): Record<string, Step> {
  const { agent, demonstrations, batchSize, clones } = parts;
  const steps: Record<string, Step> = actingSteps(parts);
  for (const [name, update] of Object.entries(agent.updates)) {
    steps[name] = updateStep(parts, update, (state) => drawBatch(parts, state));
  }
  if (demonstrations && clones) {
    const draw = (state: State): Batch => batchOf(demonstrations.sample(state, batchSize), demonstrations.sizes);
    steps.clone = updateStep(parts, agent.clone, draw);
  }
  return steps;
}

/** What gets deployed: from one raw `observation` to an `action` in the environment's units. */
export function policyStep(parts: Parts): Step {
  const { spec, agent } = parts;
  return (state) => {
    const observation = state.read({ name: "observation", shape: [1, spec.observation.names.length] });
    const action = toUnits(agent.exploit(state, normalized(parts, state, observation)), spec.action);
    state.write({ name: "action", shape: action.shape }, action);
  };
}
