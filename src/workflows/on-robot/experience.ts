import { Outcome } from "../../core/environment.js";
import { NonFiniteError } from "../../core/errors.js";
import type { Learner } from "../../learn/learner.js";
import type { Tally, Transition } from "./messages.js";

export interface PractisedEpisode {
  readonly totalReward: number;
  readonly succeeded: boolean | undefined;
}

function joined(rows: readonly Float32Array[]): Float32Array {
  return Float32Array.from(rows.flatMap((row) => [...row]));
}

/** Feeds a robot's transitions to a learner. Take-overs go into its demonstrations as well (HIL-SERL). */
export class Experience {
  readonly #learner: Pick<Learner, "observe" | "remember" | "demonstrate">;
  readonly #tally: Tally;
  readonly #onEpisode: (episode: PractisedEpisode) => void;
  /** Held back until it is known whether a stop cut its episode short. */
  #held: Transition | null = null;
  #takeOver: Transition[] = [];
  #totalReward = 0;

  constructor(
    learner: Pick<Learner, "observe" | "remember" | "demonstrate">,
    tally: Tally,
    onEpisode: (episode: PractisedEpisode) => void,
  ) {
    this.#learner = learner;
    this.#tally = tally;
    this.#onEpisode = onEpisode;
  }

  add(transition: Transition): void {
    const { reward, outcome, isFirst, succeeded } = transition;
    if (!Number.isFinite(reward))
      throw new NonFiniteError(`The task gave ${reward} as a reward at step ${this.#tally.steps}.`);
    this.#release(isFirst ? Outcome.faulted : Outcome.running);
    this.#held = transition;
    this.#tally.steps++;
    this.#tally.episodes += Number(isFirst);
    this.#tally.takeOverSteps += Number(transition.isTakeOver);
    this.#totalReward = (isFirst ? 0 : this.#totalReward) + reward;
    if (outcome === Outcome.running) return;
    this.#release(outcome);
    this.#onEpisode({ totalReward: this.#totalReward, succeeded });
  }

  /** No more will come of the episode under way. */
  finish(): void {
    this.#release(Outcome.truncated);
  }

  #release(outcome: number): void {
    const transition = this.#held;
    if (!transition) return;
    this.#held = null;
    const { observation, action, next, reward, isTakeOver } = transition;
    const step = {
      observations: next,
      rewards: Float32Array.of(reward),
      outcomes: Uint8Array.of(outcome),
      successes: null,
    };
    this.#learner.observe(observation);
    this.#learner.remember(observation, action, step);
    if (isTakeOver) this.#takeOver.push(transition);
    if (!isTakeOver || outcome !== Outcome.running) this.#demonstrate(isTakeOver && outcome === Outcome.terminated);
  }

  #demonstrate(terminated: boolean): void {
    const stretch = this.#takeOver.splice(0);
    if (stretch.length === 0) return;
    this.#learner.demonstrate({
      observations: joined([stretch[0].observation, ...stretch.map(({ next }) => next)]),
      actions: joined(stretch.map(({ action }) => action)),
      rewards: Float32Array.from(stretch, ({ reward }) => reward),
      terminated,
    });
  }
}
