import type { RobotState } from "../../core/driver.js";
import type { Policy } from "../../core/policy.js";
import { deriveSeed, Random } from "../../core/random.js";
import type { Controller, Controls, Wish } from "./controller.js";
import type { LiveTask } from "./live-task.js";
import type { RangeWatch } from "./range-watch.js";

export interface RandomGoals {
  /** May be infinite. */
  readonly count: number;
  readonly seed: number;
}

/** Told on the tick of an episode's first observation, and on that of its last if the task ends it. */
export interface EpisodeListener {
  start(): void;
  finish(mark: "success" | "failure" | "unmarked"): void;
}

/** Runs a policy: without a break on goals from outside, or for one episode on each random goal. */
export class PolicyController implements Controller {
  /** Random goals whose episodes ran to their end, and how many of those were met. */
  goals = 0;
  successes = 0;
  episodes: EpisodeListener | undefined;
  rangeWatch: RangeWatch | undefined;

  readonly #policy: Policy;
  readonly #live: LiveTask;
  readonly #randomGoals: RandomGoals | null;
  readonly #action: Float32Array;

  constructor(policy: Policy, live: LiveTask, randomGoals: RandomGoals | null) {
    this.#policy = policy;
    this.#live = live;
    this.#randomGoals = randomGoals;
    this.#action = new Float32Array(live.task.action.names.length);
  }

  begin(): void {
    this.#live.restart(this.#randomGoals && new Random(deriveSeed(this.#randomGoals.seed, "goal", this.goals)));
  }

  want(_state: RobotState, nowSeconds: number, controls: Controls): Wish {
    const live = this.#live;
    const { task, state } = live;
    if (!live.observe(nowSeconds, controls)) return "hold";
    if (state.tick === 0) this.episodes?.start();
    const hasEnded = task.ended(state);
    if (live.drawsGoals && (hasEnded || state.tick >= task.episodeTicks)) return this.#nextGoal();
    // A new goal may give the task something to do again.
    if (hasEnded && task.needs.signals.some(isOutside)) return "hold";
    if (hasEnded) {
      this.#finishEpisode();
      return "done";
    }
    this.rangeWatch?.check(live.observation);
    this.#policy.act(live.observation, this.#action);
    return live.command(this.#action);
  }

  /** Whether it was a success. */
  #finishEpisode(): boolean {
    const succeeded = this.#live.task.succeeded?.(this.#live.state);
    this.episodes?.finish(succeeded === undefined ? "unmarked" : succeeded ? "success" : "failure");
    return succeeded === true;
  }

  #nextGoal(): Wish {
    if (this.#finishEpisode()) this.successes++;
    if (++this.goals === this.#randomGoals?.count) return "done";
    this.begin();
    return "hold";
  }
}

function isOutside({ from }: { readonly from: string }): boolean {
  return from === "outside";
}
