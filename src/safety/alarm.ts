import { clamp } from "./numbers.js";

/**
 * Rings once a condition has held for a stated time, and for three readings at least. Good readings take that time
 * back at half speed, so that a fault which comes and goes, such as shaking, still adds up.
 */
export class Alarm {
  heldSeconds = 0;
  ringing = false;
  readonly #holdSeconds: number;

  constructor(holdSeconds: number) {
    this.#holdSeconds = holdSeconds;
  }

  reset(): void {
    this.heldSeconds = 0;
    this.ringing = false;
  }

  update(holds: boolean, elapsedSeconds: number): void {
    const credit = Math.min(elapsedSeconds, this.#holdSeconds / 2);
    const held = this.heldSeconds + (holds ? credit : -credit / 2);
    this.ringing = held > this.#holdSeconds;
    this.heldSeconds = clamp(held, 0, this.#holdSeconds);
  }
}
