import { Outcome } from "../core/environment.js";
import type { Environment, Step } from "../core/environment.js";
import { NonFiniteError } from "../core/errors.js";
import { deriveSeed, Random } from "../core/random.js";
import { restoreArrays } from "../core/saved.js";
import type { LiveArrays, LoadArray, SavedArrays } from "../core/saved.js";
import { Hindsight } from "./hindsight.js";
import type { Learner } from "./learner.js";

export interface Episode {
  readonly totalReward: number;
  readonly steps: number;
}

const [stepsTaken, episodesBegun, actionsChosen] = [0, 1, 2];

/**
 * Steps an environment and a learner together. While the simulator takes step t, the learner updates on the
 * transitions before t, and step t + 1 acts on the result. That fixed lag makes a run independent of timing.
 * An on-policy learner has no lag: it updates between steps.
 *
 * Whenever the environment fails, what is saved here still goes on exactly as the unbroken run would have.
 */
export class Training {
  readonly #counters = new Float64Array(3);
  readonly #observations: Float32Array;
  readonly #actions: Float32Array;
  readonly #commands: Float32Array;
  readonly #running: Uint8Array;
  readonly #totalRewards: Float64Array;
  readonly #lengths: Float64Array;
  readonly #arrays: LiveArrays;
  readonly #hindsight: Hindsight | undefined;

  constructor(
    readonly environment: Environment,
    readonly learner: Learner,
    readonly seed: number,
  ) {
    const { copies, observation, action } = environment.spec;
    const { hindsightGoals: goalsPerStep = 0, discount } = learner.settings;
    if (environment.goals && goalsPerStep > 0) {
      const sizes = { observation: observation.names.length, action: action.names.length };
      this.#hindsight = new Hindsight(sizes, environment.goals, { copies, goalsPerStep, discount });
    }
    this.#arrays = {
      "training.counters": this.#counters,
      "training.observations": (this.#observations = new Float32Array(copies * observation.names.length)),
      "training.actions": (this.#actions = new Float32Array(copies * action.names.length)),
      "training.commands": (this.#commands = new Float32Array(copies * action.names.length)),
      "training.running": (this.#running = new Uint8Array(copies)),
      "training.totalRewards": (this.#totalRewards = new Float64Array(copies)),
      "training.lengths": (this.#lengths = new Float64Array(copies)),
    };
  }

  /** Transitions so far, over all copies. */
  get steps(): number {
    return this.#counters[stepsTaken];
  }

  /** Takes one step in every copy. */
  async advance(onEpisode: (episode: Episode) => void): Promise<void> {
    const { environment, learner } = this;
    const { copies } = environment.spec;
    if (this.#hindsight?.isDue) {
      await this.#hindsight.relabel(new Random(deriveSeed(this.seed, "hindsight", this.steps)), learner.store);
    }
    if (this.#running.includes(0)) await this.#beginEpisodes();
    if (!this.#counters[actionsChosen])
      await learner.act(this.#observations, this.steps, this.#actions, this.#commands);
    this.#counters[actionsChosen] = 1;

    // Both must have ended before a failure of either is passed on, since a checkpoint follows it.
    const work = [environment.step(this.#commands), Promise.resolve(learner.learn(this.steps + copies))] as const;
    const [step] = await Promise.all(work).finally(() => Promise.allSettled(work));
    this.#checkFinite(step);
    learner.remember(this.#observations, this.#actions, step);
    this.#hindsight?.add(this.#observations, this.#actions, step);
    this.#observations.set(step.observations);
    this.#counters[stepsTaken] += copies;
    this.#counters[actionsChosen] = 0;
    for (let copy = 0; copy < copies; copy++) {
      this.#totalRewards[copy] += step.rewards[copy];
      this.#lengths[copy]++;
      if (step.outcomes[copy] === Outcome.running) continue;
      if (step.outcomes[copy] !== Outcome.lost)
        onEpisode({ totalReward: this.#totalRewards[copy], steps: this.#lengths[copy] });
      this.#running[copy] = this.#totalRewards[copy] = this.#lengths[copy] = 0;
    }
    if (learner.isOnPolicy) await learner.learn(this.steps);
  }

  async *save(): SavedArrays {
    yield ["environment", await this.environment.save()];
    yield* Object.entries(this.#arrays);
    yield* this.#hindsight?.save() ?? [];
    yield* this.learner.save();
  }

  async restore(load: LoadArray): Promise<void> {
    restoreArrays(this.#arrays, load);
    this.#hindsight?.restore(load);
    this.learner.restore(load);
    await this.environment.restore(new Uint8Array(load("environment")));
  }

  async #beginEpisodes(): Promise<void> {
    let begun = this.#counters[episodesBegun];
    const seeds = Array.from(this.#running, (running) => (running ? null : deriveSeed(this.seed, "episode", begun++)));
    const observations = await this.environment.reset(seeds);
    this.#checkFinite({ observations });
    this.#observations.set(observations);
    this.#counters[episodesBegun] = begun;
    this.#running.fill(1);
  }

  /** One such value in replay would ruin the networks, at some later step that no one could trace it from. */
  #checkFinite({ observations, rewards }: Pick<Step, "observations"> & Partial<Step>): void {
    const { name, observation } = this.environment.spec;
    const refuse = (what: string, value: number): never => {
      throw new NonFiniteError(`${name} gave ${value} as ${what} at step ${this.steps}. It must be a finite number.`);
    };
    for (let index = 0; index < observations.length; index++) {
      if (Number.isFinite(observations[index])) continue;
      refuse(`observation "${observation.names[index % observation.names.length]}"`, observations[index]);
    }
    for (const reward of rewards ?? []) if (!Number.isFinite(reward)) refuse("a reward", reward);
  }
}
