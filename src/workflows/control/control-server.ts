import type { Worker } from "node:worker_threads";
import { InputError, messageOf } from "../../core/errors.js";
import { newToken } from "../../core/token.js";
import { startWorker } from "../../core/worker.js";
import { type Address, parseAddress, urlOf } from "../../monitor/http/address.js";
import { checkToken } from "../../monitor/http/guard.js";
import type { RobotDescription } from "../../robot/description/description.js";
import type { TickView } from "../../robot/loop/observer.js";
import type { SignalValues } from "../../robot/loop/task-signals.js";
import type { Driving } from "../connect.js";
import type {
  ControlAnswer,
  ControlRequest,
  FromServer,
  RobotSample,
  ServerSetup,
  SwapSetup,
  ToServer,
} from "./messages.js";
import type { CheckResult } from "./policy-check-thread.js";

const defaultControlPort = 7780;
const sampleSeconds = 0.04;

export interface ControlOptions {
  /** `PORT`, `HOST` or `HOST:PORT`. By default, port 7780 on loopback. */
  readonly listen?: string | number | undefined;
  /** By default, a new one. */
  readonly token?: string | undefined;
  /** Also serve the web page. */
  readonly ui?: boolean | undefined;
  /** Take new policies, for `takePolicy`. */
  readonly swapping?: SwapSetup | undefined;
}

export interface Controlled extends Omit<Driving<unknown>, "end"> {
  readonly setSignals?: (values: SignalValues, unixSeconds?: number) => void;
  /** Called between two ticks, with a policy that has passed its check or with why one has not. */
  readonly takePolicy?: (result: CheckResult) => void;
}

/** The loop's end of a robot's HTTP server. The server has a thread of its own, so no client can delay a tick. */
export class ControlServer {
  readonly token: string;
  address: Address;
  readonly #worker: Worker;
  readonly #ready: Promise<void>;
  readonly #exited: Promise<unknown>;
  readonly #sampleWaits = new Int32Array(new SharedArrayBuffer(4));
  #controlled: Controlled | undefined;
  #sampledSeconds = -Infinity;

  /** Open it before the robot is armed, since the port may be taken. */
  static async open(robot: RobotDescription, options: ControlOptions = {}): Promise<ControlServer> {
    const server = new ControlServer(robot, options);
    await server.#ready;
    return server;
  }

  private constructor(robot: RobotDescription, { listen, token = newToken(), ui = false, swapping }: ControlOptions) {
    this.token = checkToken(token);
    this.address = parseAddress(listen, defaultControlPort);
    const setup: ServerSetup = { robot, address: this.address, token, ui, swapping, sampleWaits: this.#sampleWaits };
    const worker = (this.#worker = startWorker(new URL("./server-thread.js", import.meta.url), setup));
    this.#exited = new Promise((resolve) => worker.once("exit", resolve));
    this.#ready = new Promise((resolve, reject) => {
      worker.on("error", (error) => {
        reject(error);
        // The operator has lost the stop button.
        this.#controlled?.stop(`the HTTP server failed: ${messageOf(error)}`);
      });
      worker.on("message", (message: FromServer) => {
        if (message.kind === "request") this.#post({ kind: "answer", answer: this.#carryOut(message.request) });
        else if (message.kind === "refused") reject(new InputError(message.text));
        else {
          this.address = message.address;
          resolve();
        }
      });
    });
  }

  get url(): string {
    return urlOf(this.address);
  }

  /**
   * Shows this robot and takes orders for it, until it has finished. `sampled` is called only while the loop and the
   * server are both working.
   */
  attach(controlled: Controlled, sampled?: (sample: RobotSample) => void): void {
    this.#controlled = controlled;
    controlled.observe({ ticked: (tick) => this.#offerSample(tick, controlled, sampled) });
    const close = (): Promise<void> => this.close();
    controlled.finished.then(close, close);
  }

  async close(): Promise<void> {
    this.#post({ kind: "close", status: this.#controlled?.status() });
    await this.#exited;
  }

  #post(message: ToServer): void {
    this.#worker.postMessage(message);
  }

  #offerSample(tick: TickView, controlled: Controlled, sampled?: (sample: RobotSample) => void): void {
    if (tick.seconds - this.#sampledSeconds < sampleSeconds || Atomics.exchange(this.#sampleWaits, 0, 1)) return;
    this.#sampledSeconds = tick.seconds;
    const sample = sampleOf(tick, controlled);
    this.#post({ kind: "sample", sample });
    sampled?.(sample);
  }

  #carryOut(request: ControlRequest): ControlAnswer {
    const controlled = this.#controlled;
    if (!controlled) return { refusal: "The robot is not running yet.", code: 503 };
    try {
      if (request.kind === "order") {
        const refusal = controlled.order(request.order);
        if (refusal) return { refusal, code: 409 };
      } else if (request.kind === "policy") controlled.takePolicy!(request.result);
      else if (controlled.setSignals) controlled.setSignals(request.values as SignalValues, request.stamp as number);
      else return { refusal: "This command takes no goals or signals.", code: 409 };
      return { status: controlled.status() };
    } catch (error) {
      return { refusal: messageOf(error), code: error instanceof InputError ? 400 : 500 };
    }
  }
}

function sampleOf({ seconds, commander, state, requested, gate }: TickView, controlled: Controlled): RobotSample {
  return {
    ...controlled.status(),
    seconds,
    commander,
    position: Array.from(state.position),
    velocity: Array.from(state.velocity),
    effort: Array.from(state.effort),
    load: Array.from(state.load),
    temperature: Array.from(state.temperature),
    requested: Array.from(requested),
    applied: Array.from(gate.command.values, (value) => (gate.status === "disarmed" ? NaN : value)),
    engaged: Array.from(gate.engaged),
  };
}
