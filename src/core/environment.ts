import type { Space } from "./spaces.js";

/** Plain, self-contained JSON from which the same environment can be opened again, on any machine. */
export interface EnvironmentSource {
  readonly kind: string;
}

export interface EnvironmentSpec {
  /** For people: "HalfCheetah-v5", "so101/reach". */
  readonly name: string;
  readonly source: EnvironmentSource;
  /** How many independent copies each call steps. A real robot is one. */
  readonly copies: number;
  readonly observation: Space;
  readonly action: Space;
  /** Null where the environment has no notion of time. */
  readonly periodSeconds: number | null;
  /** Versions of what simulates it, for the run's record. */
  readonly versions: Readonly<Record<string, string>>;
}

/** How a step left a copy's episode. */
export const Outcome = {
  running: 0,
  /** The task itself ended: nothing follows this state. Wins over `truncated` when both hold. */
  terminated: 1,
  /** Cut short from outside, as by a time limit: the state still has a future. */
  truncated: 2,
  /** The gate latched a stop. */
  faulted: 3,
  /** Its simulator was lost, and the episode with it. No step was taken: the observation is the one before. */
  lost: 4,
} as const;

/** One row or entry per copy. The arrays are valid until the environment's next call. */
export interface Step {
  /** [copies, observation size]. At an episode's end this is its true last observation. */
  readonly observations: Float32Array;
  readonly rewards: Float32Array;
  /** Values of `Outcome`. */
  readonly outcomes: Uint8Array;
  /** 1 where the goal is met at this step, else 0. Null if the task has no notion of success. */
  readonly successes: Uint8Array | null;
}

export interface Frame {
  readonly width: number;
  readonly height: number;
  /** Three bytes a pixel, top row first. */
  readonly rgb: Uint8Array;
}

/** Where a goal task's observation holds the goal as reached and as wanted, and how the task judges such a pair. */
export interface Goals {
  readonly size: number;
  readonly achievedAt: number;
  readonly desiredAt: number;
  /** Both are [pairs, size]. It changes nothing in any episode. */
  judge(achieved: Float32Array, desired: Float32Array): Promise<Pick<Step, "rewards" | "outcomes">>;
}

/**
 * The one step/reset interface. Calls do not overlap: wait for each before the next.
 * It never resets by itself, since on hardware that is surprise motion.
 */
export interface Environment {
  readonly spec: EnvironmentSpec;
  readonly goals?: Goals | undefined;

  /**
   * Starts an episode in each copy that is given an unsigned 32-bit seed, and leaves those given null as they are.
   * In simulation the seed and the actions alone decide an episode. Returns the observations of all copies.
   */
  reset(seeds: readonly (number | null)[]): Promise<Float32Array>;

  /**
   * Applies `actions`, [copies, action size], in the units of `spec.action`. The work is under way when this returns
   * its promise, so the caller can compute meanwhile. Rejects if a copy's episode has ended or has not begun.
   */
  step(actions: Float32Array): Promise<Step>;

  /** Everything needed for `restore`, on an environment of the same source and size, to go on bit for bit. */
  save(): Promise<Uint8Array>;
  restore(saved: Uint8Array): Promise<void>;

  /** A picture of one copy. */
  render(copy: number): Promise<Frame>;

  /** Safe to call twice, and after a failure. */
  close(): Promise<void>;
}
