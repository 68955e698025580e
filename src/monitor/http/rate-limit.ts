/** A token bucket that holds one second's worth. */
export class RateLimit {
  readonly #perSecond: number;
  readonly #nowMs: () => number;
  #left: number;
  #filledMs: number;

  constructor(perSecond: number, nowMs = (): number => performance.now()) {
    this.#perSecond = this.#left = perSecond;
    this.#nowMs = nowMs;
    this.#filledMs = nowMs();
  }

  /** Whether one more may pass now. */
  take(): boolean {
    const nowMs = this.#nowMs();
    this.#left = Math.min(this.#perSecond, this.#left + ((nowMs - this.#filledMs) / 1000) * this.#perSecond);
    this.#filledMs = nowMs;
    if (this.#left < 1) return false;
    this.#left--;
    return true;
  }
}
