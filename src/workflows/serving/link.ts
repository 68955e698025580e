import type { Worker } from "node:worker_threads";
import { subprotocol } from "../../../adapters/mujoco/protocol.js";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import { startWorker } from "../../core/worker.js";
import { type Answer, answers, type Call, calls } from "./calls.js";
import type { LinkSetup } from "./link-thread.js";

/** A connection to `reins serve`, with one call in flight at a time. */
export class Link {
  readonly #thread: Worker;
  readonly #ended: Promise<unknown>;
  #pending: PromiseWithResolvers<Uint8Array> | undefined;
  #failure: Error | undefined;

  constructor(address: string, token = process.env.REINS_TOKEN?.trim()) {
    const url = URL.canParse(address) ? new URL(address) : null;
    // The address is saved with a run, so it must hold no secret, and a refused one is not repeated.
    if (!url || !/^wss?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
      throw new InputError("Expected a plain address such as ws://robot.local:7790. The token goes in REINS_TOKEN.");
    }
    if (!token || !/^[!-~]+$/.test(token)) throw new InputError(`Set REINS_TOKEN to the token of ${address}.`);
    const fail = (reason: string): void => {
      this.#failure ??= new ReinsError(`No link to ${address}: ${reason}.`);
      this.#pending?.reject(this.#failure);
    };
    const setup: LinkSetup = { address, subprotocol, token };
    this.#thread = startWorker(new URL("./link-thread.js", import.meta.url), setup)
      .on("message", (message: Uint8Array | string) =>
        typeof message === "string" ? fail(message) : this.#pending?.resolve(message),
      )
      .on("error", (error) => fail(messageOf(error)));
    this.#ended = new Promise((resolve) => this.#thread.on("exit", resolve));
  }

  /** The call is on its way when this returns. */
  async call(call: Call): Promise<Required<Answer>> {
    if (this.#failure) throw this.#failure;
    if (this.#pending) throw new ReinsError("Calls must not overlap: wait for the one before.");
    this.#thread.postMessage(calls.encode(call));
    this.#pending = Promise.withResolvers();
    const bytes = await this.#pending.promise.finally(() => (this.#pending = undefined));
    const answer = answers.decode(bytes);
    if (answer.failure) throw new (answer.failure.badInput ? InputError : ReinsError)(answer.failure.message);
    return answer as Required<Answer>;
  }

  /** Says goodbye, which leaves a robot holding and not stopped. */
  async close(): Promise<void> {
    this.#failure ??= new ReinsError("The link has been closed.");
    this.#thread.postMessage(null);
    await this.#ended;
  }
}
