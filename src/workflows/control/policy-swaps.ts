import { once } from "node:events";
import { messageOf } from "../../core/errors.js";
import { startWorker } from "../../core/worker.js";
import { HttpError } from "../../monitor/http/guard.js";
import type { Route } from "../../monitor/http/listener.js";
import type { Metric } from "../../monitor/metrics.js";
import type { LoopLink } from "./loop-link.js";
import { mostSwappedBytes, type SwapSetup } from "./messages.js";
import type { CheckResult, CheckSetup } from "./policy-check-thread.js";

const longestCheckSeconds = 60;

/** Has each new policy checked on a thread of its own, so that neither a tick nor a stop waits for it. */
export class PolicySwaps {
  /** The SHA-256 of the running policy's file. */
  current: string;
  readonly route: Route = {
    method: "PUT",
    path: "/api/policy",
    access: "command",
    maxBodyBytes: mostSwappedBytes,
    handle: ({ body }) => this.#swap(body),
  };

  readonly #loop: LoopLink;
  readonly #setup: SwapSetup;
  readonly #counts = { swapped: 0, refused: 0 };
  #isChecking = false;

  constructor(loop: LoopLink, setup: SwapSetup) {
    this.#loop = loop;
    this.#setup = setup;
    this.current = setup.sha256;
  }

  metrics(): Metric[] {
    return [
      { name: "reins_policy_info", help: "The running policy.", values: [[{ sha256: this.current }, 1]] },
      {
        name: "reins_policy_swaps_total",
        help: "Policies that were offered.",
        values: Object.entries(this.#counts).map(([result, count]) => [{ result }, count]),
      },
    ];
  }

  async #swap(bytes: Uint8Array): Promise<{ policy: string }> {
    if (this.#isChecking) throw new HttpError(409, "Another policy is being checked.");
    this.#isChecking = true;
    try {
      const result = await this.#check(bytes);
      await this.#loop.ask({ kind: "policy", result });
      this.#counts["refusal" in result ? "refused" : "swapped"]++;
      if ("refusal" in result) throw new HttpError(400, `${result.refusal}\nThe old policy stays.`);
      return { policy: (this.current = result.sha256) };
    } finally {
      this.#isChecking = false;
    }
  }

  async #check(bytes: Uint8Array): Promise<CheckResult> {
    const setup: CheckSetup = { ...this.#setup, bytes };
    const worker = startWorker(new URL("./policy-check-thread.js", import.meta.url), setup);
    const signal = AbortSignal.timeout(longestCheckSeconds * 1000);
    try {
      return (await once(worker, "message", { signal }))[0] as CheckResult;
    } catch (error) {
      const cause = signal.aborted ? `it took over ${longestCheckSeconds} s` : messageOf(error);
      return { refusal: `The new policy's check failed: ${cause}.` };
    } finally {
      await worker.terminate();
    }
  }
}
