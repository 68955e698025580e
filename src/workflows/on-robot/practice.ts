import type { RobotState } from "../../core/driver.js";
import { Outcome } from "../../core/environment.js";
import { deriveSeed, Random } from "../../core/random.js";
import type { Explorer } from "../../learn/explorer.js";
import type { Commander, Controller, Controls, Wish } from "../../robot/loop/controller.js";
import type { LiveTask } from "../../robot/loop/live-task.js";
import type { Steering } from "../../robot/teleop/steering.js";
import type { Tally, Transition } from "./messages.js";

export interface PracticeParts {
  readonly live: LiveTask;
  readonly explorer: Pick<Explorer, "observation" | "action" | "command" | "act">;
  readonly steering: Steering;
  readonly seed: number;
  readonly totalSteps: number;
  /** Where the run stands. */
  readonly tally: Tally;
  /** Must copy what it is given, and not wait. */
  send(transition: Transition): void;
}

/** Runs a task's episodes on a policy that is learning, and lets the operator take over on any tick. */
export class Practice implements Controller {
  commander: Commander = "policy";
  /** While set, the operator keeps control without steering. */
  isHeld = false;
  readonly #parts: PracticeParts;
  readonly #transition: { -readonly [Key in keyof Transition]: Transition[Key] };
  #steps: number;
  #episodes: number;

  constructor(parts: PracticeParts) {
    const { live, explorer, tally } = (this.#parts = parts);
    this.#steps = tally.steps;
    this.#episodes = tally.episodes;
    this.#transition = {
      observation: explorer.observation.slice(),
      action: explorer.action.slice(),
      next: live.observation,
      reward: 0,
      outcome: Outcome.running,
      isFirst: true,
      isTakeOver: false,
      succeeded: undefined,
    };
  }

  get isComplete(): boolean {
    return this.#steps >= this.#parts.totalSteps;
  }

  operatorWantsControl(nowSeconds: number): boolean {
    return this.isHeld || this.#parts.steering.isInUse(nowSeconds);
  }

  begin(controls: Controls): void {
    this.#parts.steering.begin?.(controls);
    this.#beginEpisode();
  }

  want(robot: RobotState, nowSeconds: number, controls: Controls): Wish | Promise<Wish> {
    const { live, explorer, steering, tally } = this.#parts;
    const transition = this.#transition;
    const isTakeOver = this.operatorWantsControl(nowSeconds);
    this.commander = isTakeOver ? "human" : "policy";
    if (!live.observe(nowSeconds, controls, transition.isTakeOver)) {
      return isTakeOver ? steering.want(robot, nowSeconds, controls) : "hold";
    }
    if (live.state.tick > 0 && this.#sendTransition() !== Outcome.running) {
      if (!isTakeOver || this.isComplete) return "done";
      // The robot is not taken out of the operator's hands for a reset.
      this.#beginEpisode();
      return steering.want(robot, nowSeconds, controls);
    }

    transition.observation.set(live.observation);
    transition.isTakeOver = isTakeOver;
    if (isTakeOver) return steering.want(robot, nowSeconds, controls);
    // So that a take-over starts from where the policy has got to.
    steering.begin?.(controls);
    explorer.observation.set(live.observation);
    explorer.act(this.#steps < tally.randomSteps);
    transition.action.set(explorer.action);
    return live.command(explorer.command);
  }

  #beginEpisode(): void {
    const { live, seed } = this.#parts;
    live.restart(new Random(deriveSeed(seed, "goal", this.#episodes++)));
  }

  /** Completes the last tick's step with what has come of it, and returns its outcome. */
  #sendTransition(): number {
    const { task, state } = this.#parts.live;
    const transition = this.#transition;
    this.#steps++;
    if (transition.isTakeOver) {
      for (let at = 0; at < state.action.length; at++) transition.action[at] = state.action[at] / task.action.high[at];
    }
    transition.reward = task.reward(state);
    transition.isFirst = state.tick === 1;
    transition.succeeded = task.succeeded?.(state);
    if (task.ended(state)) transition.outcome = Outcome.terminated;
    else transition.outcome = state.tick >= task.episodeTicks || this.isComplete ? Outcome.truncated : Outcome.running;
    this.#parts.send(transition);
    return transition.outcome;
  }
}
