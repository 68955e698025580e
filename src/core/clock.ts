/** Monotonic time, in seconds from any origin. */
export interface Clock {
  now(): number;
  /** Lets pending input and signals be handled, then calls `wake` at `seconds` or as soon after as it can. */
  wakeAt(seconds: number, wake: () => void): void;
}
