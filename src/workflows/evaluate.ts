import type { GymnasiumSource } from "../../adapters/mujoco/index.js";
import { Outcome } from "../core/environment.js";
import type { Environment, EnvironmentSource, EnvironmentSpec } from "../core/environment.js";
import { InputError } from "../core/errors.js";
import { mean } from "../core/numbers.js";
import type { Policy, PolicySpec } from "../core/policy.js";
import type { Reporter } from "../core/reporter.js";
import { loadPolicy } from "../policy/load.js";
import { isAddress, openEnvironment } from "./environments.js";
import type { LocalCode, Spread } from "./environments.js";

export interface EvaluateOptions extends LocalCode, Spread {
  /** A Gymnasium id, or the address of a `reins serve`. By default, the environment that the policy was trained in. */
  readonly env?: string;
  /** 10 by default. */
  readonly episodes?: number;
  /** Episode i is reset with `seed + i`. 0 by default. */
  readonly seed?: number;
  /** A video file to write. */
  readonly video?: string;
  /** Whether to watch in a window. */
  readonly view?: boolean;
  readonly report?: Reporter;
}

export interface Evaluation {
  readonly meanReturn: number;
  readonly stdReturn: number;
  readonly episodes: number;
  /** The share of episodes whose last step met the goal, where the task has one. */
  readonly successRate?: number;
  /** Episodes that the gate ended with a stop. */
  readonly faults: number;
  readonly returns: readonly number[];
}

export const mostEvaluationCopies = 16;
/** Without a limit, a good policy in an environment with no time limit would be evaluated for ever. */
const mostEpisodeSteps = 100_000;

interface PlayOptions extends Pick<EvaluateOptions, "report"> {
  readonly episodes: number;
  readonly seed: number;
  readonly signal?: AbortSignal;
  readonly beforeStep?: () => Promise<void>;
}

/** Plays the first `episodes` seeds to their ends, so the result does not depend on the number of copies. */
export async function playEpisodes(
  policy: Policy,
  environment: Environment,
  options: PlayOptions,
): Promise<Evaluation> {
  const { episodes, seed } = options;
  const { copies, observation, action } = environment.spec;
  const [observationSize, actionSize] = [observation.names.length, action.names.length];
  const actions = new Float32Array(copies * actionSize);
  const playing = Array.from({ length: copies }, () => ({
    episode: 0,
    steps: 0,
    totalReward: 0,
    ended: true,
    lost: false,
  }));
  const returns = Array<number>(episodes);
  const successes: number[] = [];
  let [begun, finished, faults] = [0, 0, 0];
  let observations: Float32Array = new Float32Array();

  while (finished < episodes) {
    options.signal?.throwIfAborted();
    if (playing.some(({ ended }) => ended)) {
      // Copies step together, so one with no episode left to play is given a spare, which does not count.
      const seeds = playing.map((slot) => {
        if (!slot.ended) return null;
        Object.assign(slot, { episode: slot.lost ? slot.episode : begun++, steps: 0, totalReward: 0, ended: false });
        return (seed + slot.episode) >>> 0;
      });
      observations = await environment.reset(seeds);
    }
    for (let copy = 0; copy < copies; copy++) {
      const seen = observations.subarray(copy * observationSize, (copy + 1) * observationSize);
      policy.act(seen, actions.subarray(copy * actionSize, (copy + 1) * actionSize));
    }
    await options.beforeStep?.();
    const step = await environment.step(actions);
    observations = step.observations;
    for (const [copy, slot] of playing.entries()) {
      slot.totalReward += step.rewards[copy];
      const outcome = step.outcomes[copy];
      slot.ended = ++slot.steps === mostEpisodeSteps || outcome !== Outcome.running;
      slot.lost = outcome === Outcome.lost;
      if (!slot.ended || slot.lost || slot.episode >= episodes) continue;
      if (outcome === Outcome.running)
        options.report?.(`An episode was cut off, unfinished, after ${slot.steps} steps.`);
      returns[slot.episode] = slot.totalReward;
      if (step.successes) successes.push(step.successes[copy]);
      if (outcome === Outcome.faulted) faults++;
      finished++;
    }
  }
  const meanReturn = mean(returns);
  const stdReturn = Math.sqrt(mean(returns.map((value) => (value - meanReturn) ** 2)));
  const success = successes.length > 0 && { successRate: successes.reduce((sum, value) => sum + value) / episodes };
  return { meanReturn, stdReturn, episodes, ...success, faults, returns };
}

function checkSizes(policy: PolicySpec, environment: EnvironmentSpec): void {
  const sizes = (spec: PolicySpec): string =>
    `${spec.observation.names.length} observations and ` +
    (spec.action.choices ? `${spec.action.choices} choices of action` : `${spec.action.names.length} actions`);
  if (sizes(policy) === sizes(environment)) return;
  throw new InputError(
    `The policy, made for ${policy.name}, has ${sizes(policy)}, but ${environment.name} has ${sizes(environment)}.`,
  );
}

/** In another Gymnasium environment, a policy still holds each action for as long as it learned to. */
function sourceFor({ source }: PolicySpec, id: string | undefined): EnvironmentSource {
  if (id === undefined) return source;
  const { actionRepeat } = source as GymnasiumSource;
  return { kind: "gymnasium", id, options: {}, actionRepeat } as GymnasiumSource;
}

/** Scores a policy, or a policy file, in simulation. */
export async function evaluate(policyOrPath: Policy | string, options: EvaluateOptions = {}): Promise<Evaluation> {
  const { episodes = 10, seed = 0, video, view, python, report } = options;
  if (!Number.isInteger(episodes) || episodes < 1) throw new InputError(`episodes must be 1 or more, not ${episodes}.`);
  const policy = typeof policyOrPath === "string" ? await loadPolicy(policyOrPath) : policyOrPath;
  const watched = video !== undefined || view;
  const copies = watched ? 1 : Math.min(episodes, mostEvaluationCopies);
  const environment = isAddress(options.env)
    ? await (
        await import("./serving/remote-environment.js")
      ).openServedEnvironment(options.env, { copies, policy: policy.spec })
    : await openEnvironment(sourceFor(policy.spec, options.env), { ...options, copies });
  try {
    checkSizes(policy.spec, environment.spec);
    if (!watched) return await playEpisodes(policy, environment, { episodes, seed, report });
    const { openScreen } = await import("../../adapters/mujoco/index.js");
    const screen = await openScreen({ video, view, python, report, periodSeconds: environment.spec.periodSeconds });
    const beforeStep = async (): Promise<void> => screen.show(await environment.render(0));
    return await playEpisodes(policy, environment, { episodes, seed, report, beforeStep }).finally(() =>
      screen.close(),
    );
  } finally {
    await environment.close();
  }
}

export function describeEvaluation({ meanReturn, stdReturn, episodes, successRate, faults }: Evaluation): string {
  const parts = [`return ${meanReturn.toFixed(1)} ± ${stdReturn.toFixed(1)} over ${episodes} episodes`];
  if (successRate !== undefined) parts.push(`success ${Number((100 * successRate).toFixed(1))}%`);
  if (faults > 0) parts.push(`${faults} stopped by the gate`);
  return parts.join(", ");
}
