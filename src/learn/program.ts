// Puts an algorithm together with replay, normalisation and the action bounds, as the steps that get traced.
import * as tf from "@tensorflow/tfjs-core";
import { InputError } from "../core/errors.js";
import type { EnvironmentSpec } from "../core/environment.js";
import type { Space } from "../core/spaces.js";
import type { State, Step, Variable } from "../graph/state.js";
import type { Agent, Batch, Update } from "./agent.js";
import { indexOfHighest, oneHot } from "./choices.js";
import { explorationNoise, randomActions } from "./exploration.js";
import type { Normalizer } from "./normalizer.js";
import type { Priorities } from "./priorities.js";
import { batchOf } from "./replay.js";
import type { Replay } from "./replay.js";
import type { ReturnScale } from "./return-scale.js";
import type { LearnerSettings } from "./settings.js";

export const metricPrefix = "metric.";

export interface Parts {
  readonly spec: Pick<EnvironmentSpec, "name" | "copies" | "observation" | "action">;
  readonly agent: Agent;
  readonly replay: Replay;
  readonly demonstrations?: Replay | undefined;
  /** Absent if the networks take raw observations. */
  readonly normalizer: Normalizer | undefined;
  readonly returnScale?: ReturnScale | undefined;
  readonly priorities?: Priorities | undefined;
  readonly settings: LearnerSettings;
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

/** From what an agent gives to what replay stores: the same, or the index of the choice with the highest score. */
function decided(proposed: tf.Tensor, { choices }: Space): tf.Tensor {
  return choices ? indexOfHighest(proposed) : proposed;
}

/** From -1..1, or an index, to the environment's units. The final clamp only undoes rounding. */
function toUnits(actions: tf.Tensor, { low, high, choices }: Space): tf.Tensor {
  if (choices) return tf.add(actions, low[0]);
  const middle = low.map((least, index) => (least + high[index]) / 2);
  const reach = low.map((least, index) => (high[index] - least) / 2);
  return tf.minimum(tf.maximum(tf.add(tf.mul(actions, [reach]), [middle]), [[...low]]), [[...high]]);
}

function normalized({ normalizer }: Parts, state: State, observations: tf.Tensor): tf.Tensor {
  return normalizer?.apply(state, observations) ?? observations;
}

/** Both turn `observations` into `actions` (-1..1) and `commands`: one at random, one by the policy. */
export function actingSteps(parts: Parts): Record<"wander" | "explore", Step> {
  const { spec, agent } = parts;
  const { noiseCorrelation = 0 } = parts.settings;
  const { choices } = spec.action;
  const observations: Variable = { name: "observations", shape: [spec.copies, spec.observation.names.length] };
  const shape = [spec.copies, spec.action.names.length];
  const take = (state: State, proposed: tf.Tensor): void => {
    const actions = decided(proposed, spec.action);
    state.write({ name: "actions", shape }, actions);
    state.write({ name: "commands", shape }, toUnits(actions, spec.action));
  };
  return {
    wander: (state) =>
      take(state, choices ? state.uniform([spec.copies, choices]) : randomActions(state, shape, noiseCorrelation)),
    explore(state) {
      const seen = normalized(parts, state, state.read(observations));
      take(state, agent.explore(state, seen, explorationNoise(state, shape, noiseCorrelation)));
    },
  };
}

/** Half of a batch comes from the demonstrations, where there are any (RLPD: Ball et al., 2023). */
export function rowsFromReplay(batchSize: number, demonstrations: Replay | undefined): number {
  return demonstrations ? Math.ceil(batchSize / 2) : batchSize;
}

function drawFromReplay({ agent, replay, priorities, settings }: Parts, state: State, rows: number): tf.Tensor {
  if (agent.rollout) return state.read(replay.table);
  if (priorities) return priorities.chosen(state, state.read(replay.table));
  return settings.recency ? replay.sampleRecent(state, rows, settings.recency) : replay.sample(state, rows);
}

function drawBatch(parts: Parts, state: State): Batch {
  const { replay, demonstrations, priorities, settings } = parts;
  const ownRows = rowsFromReplay(settings.batchSize, demonstrations);
  const demonstratedRows = settings.batchSize - ownRows;
  const shown = demonstratedRows > 0 ? [demonstrations!.sample(state, demonstratedRows, replay)] : [];
  const rows = tf.concat([...shown, drawFromReplay(parts, state, ownRows)]);
  const weigh = priorities && ((errors: tf.Tensor) => priorities.weigh(state, errors));
  return { ...batchOf(rows, replay.sizes), demonstratedRows, weigh };
}

/** From rows as they are stored to a batch as an agent takes it. */
function prepared(parts: Parts, state: State, raw: Batch): Batch {
  const { choices } = parts.spec.action;
  return {
    ...raw,
    observations: normalized(parts, state, raw.observations),
    nextObservations: normalized(parts, state, raw.nextObservations),
    actions: choices ? oneHot(raw.actions, choices) : raw.actions,
    rewards: tf.mul(parts.returnScale?.apply(state, raw.rewards) ?? raw.rewards, parts.settings.rewardScale),
  };
}

function updateStep(parts: Parts, update: Update, draw: (state: State) => Batch): Step {
  return (state) => {
    for (const [metric, value] of Object.entries(update(state, prepared(parts, state, draw(state))))) {
      // Zero times the old value keeps an infinity or NaN in sight, however many updates pass before anyone looks.
      const variable: Variable = { name: metricPrefix + metric, shape: [] };
      state.write(variable, tf.add(value, tf.mul(state.read(variable), 0)));
    }
  };
}

/** The acting steps, the agent's updates, and `clone` if it is called for. */
export function trainingSteps(parts: Parts): Record<string, Step> {
  const { agent, demonstrations } = parts;
  const { batchSize, cloningUpdates } = parts.settings;
  const steps: Record<string, Step> = actingSteps(parts);
  for (const [name, update] of Object.entries(agent.updates)) {
    steps[name] = updateStep(parts, update, (state) => drawBatch(parts, state));
  }
  if (demonstrations && cloningUpdates && agent.clone) {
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
    const proposed = agent.exploit(state, normalized(parts, state, observation));
    const action = toUnits(decided(proposed, spec.action), spec.action);
    state.write({ name: "action", shape: action.shape }, action);
  };
}
