import { Outcome } from "../../src/core/environment.js";
import { Random } from "../../src/core/random.js";

export function boxSpace(size, low = Array(size).fill(-1), high = Array(size).fill(1)) {
  return { names: Array.from({ length: size }, (_, index) => `x${index}`), units: Array(size).fill(""), low, high };
}

/**
 * An in-process Environment. `start(random)` gives a first observation, and `move(observation, action, step)` gives
 * `{ observation, reward, terminated }`.
 */
export function toyEnvironment({ copies = 1, observation, action, timeLimit, start, move }) {
  let episodes = Array(copies).fill(null);
  const observations = () => Float32Array.from(episodes.flatMap((episode) => episode.observation));
  const size = action.names.length;
  return {
    spec: { name: "toy", source: { kind: "toy" }, copies, observation, action, periodSeconds: null, versions: {} },
    async reset(seeds) {
      episodes = seeds.map((seed, copy) =>
        seed === null ? episodes[copy] : { observation: start(new Random(seed)), steps: 0 },
      );
      return observations();
    },
    async step(actions) {
      episodes = episodes.map((episode, copy) => ({
        ...move(episode.observation, [...actions.subarray(copy * size, (copy + 1) * size)], episode.steps),
        steps: episode.steps + 1,
      }));
      const outcomeOf = ({ terminated, steps }) =>
        terminated ? Outcome.terminated : steps >= timeLimit ? Outcome.truncated : Outcome.running;
      const rewards = Float32Array.from(episodes, (episode) => episode.reward);
      return { observations: observations(), rewards, outcomes: Uint8Array.from(episodes, outcomeOf), successes: null };
    },
    save: async () => new TextEncoder().encode(JSON.stringify(episodes)),
    restore: async (saved) => void (episodes = JSON.parse(new TextDecoder().decode(saved))),
    close: async () => {},
  };
}
