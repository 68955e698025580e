import { EventEmitter } from "node:events";
import type { MessagePort } from "node:worker_threads";
import { HttpError } from "../../monitor/http/guard.js";
import type { SessionStatus } from "../../robot/loop/session.js";
import type { ControlAnswer, ControlRequest, FromServer, RobotSample, ToServer } from "./messages.js";

const mostUnanswered = 64;

/** The control loop, as the server's thread sees it. */
export class LoopLink extends EventEmitter<{ sample: [RobotSample]; close: [SessionStatus | undefined] }> {
  latest: RobotSample | undefined;
  readonly #port: MessagePort;
  readonly #unanswered: ((answer: ControlAnswer) => void)[] = [];
  #latestMs = -Infinity;
  /** A stop that is on its way, with nothing sent after it. */
  #lastStop: Promise<SessionStatus> | undefined;

  constructor(port: MessagePort, sampleWaits: Int32Array) {
    super();
    this.setMaxListeners(0);
    this.#port = port.on("message", (message: ToServer) => {
      if (message.kind === "sample") {
        Atomics.store(sampleWaits, 0, 0);
        this.#latestMs = performance.now();
        this.emit("sample", (this.latest = message.sample));
      } else if (message.kind === "answer") {
        // So that a status asked for next agrees with this answer.
        if (this.latest && "status" in message.answer) this.latest = { ...this.latest, ...message.answer.status };
        this.#unanswered.shift()!(message.answer);
        if (this.#unanswered.length === 0) this.#lastStop = undefined;
      } else this.emit("close", message.status);
    });
  }

  /** How long ago the loop last showed a tick. */
  get silentSeconds(): number {
    return (performance.now() - this.#latestMs) / 1000;
  }

  /** A flood of stops reaches the loop as one at a time. */
  stop(): Promise<SessionStatus> {
    return (this.#lastStop ??= this.#send({ kind: "order", order: "stop" }));
  }

  ask(request: ControlRequest): Promise<SessionStatus> {
    if (this.#unanswered.length >= mostUnanswered) throw new HttpError(503, "The control loop is not answering.");
    this.#lastStop = undefined;
    return this.#send(request);
  }

  async #send(request: ControlRequest): Promise<SessionStatus> {
    this.#port.postMessage({ kind: "request", request } satisfies FromServer);
    const answer = await new Promise<ControlAnswer>((resolve) => this.#unanswered.push(resolve));
    if ("refusal" in answer) throw new HttpError(answer.code, answer.refusal);
    return answer.status;
  }
}
