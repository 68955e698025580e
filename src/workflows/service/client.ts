import { request } from "node:http";
import { text } from "node:stream/consumers";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import { urlOf } from "../../monitor/http/address.js";
import { checkToken } from "../../monitor/http/guard.js";
import type { Order, SessionStatus } from "../../robot/loop/session.js";
import type { SignalValues } from "../../robot/loop/task-signals.js";
import { mostSwappedBytes, type ServiceStatus } from "../control/messages.js";
import { StateFolder } from "./state-folder.js";

export interface ClientOptions {
  /** The state folder of a service on this machine, which gives its address and token. */
  readonly state?: string | undefined;
  /** For a service elsewhere, with `token`. */
  readonly url?: string | undefined;
  readonly token?: string | undefined;
}

const patienceSeconds = { POST: 15, GET: 15, PUT: 120 };

/** The link to the page of a service on this machine. It can hold the token, so the service never logs it. */
export async function servicePageLink(state?: string, report?: Reporter): Promise<string> {
  const folder = new StateFolder(state);
  const { announcePage } = await import("../../monitor/page/pairing.js");
  return announcePage(folder.address(), folder.read("token") ?? "", report);
}

/** Gives orders to a running service. */
export class ServiceClient {
  readonly #url: string;
  readonly #token: string | undefined;

  constructor(options: ClientOptions = {}) {
    const state = new StateFolder(options.state);
    const url = options.url ?? urlOf(state.address());
    if (!url.startsWith("http://") || !URL.canParse(url)) {
      throw new InputError(`Expected an address such as http://robot.local:7780, found ${JSON.stringify(url)}.`);
    }
    // This machine's token is not sent elsewhere.
    const token = options.url === undefined ? state.read("token") : options.token;
    this.#url = url;
    this.#token = token ? checkToken(token) : undefined;
  }

  status(): Promise<ServiceStatus> {
    return this.#call("GET", "status");
  }

  /** `arm` resolves once the robot is armed, and `stop` once the stop is latched. The others, once they are accepted. */
  order(order: Order): Promise<SessionStatus> {
    return this.#call("POST", order);
  }

  /** Gives goals and other outside signals. */
  setSignals(values: SignalValues, unixSeconds?: number): Promise<SessionStatus> {
    return this.#call("POST", "goal", JSON.stringify({ ...values, stamp: unixSeconds }));
  }

  /** Sends a policy file, or a run folder's latest. Resolves with its SHA-256 once it has taken over. */
  async swapPolicy(path: string): Promise<{ policy: string }> {
    const { bytes } = await (await import("../../policy/load.js")).readPolicyFile(path);
    if (bytes.length > mostSwappedBytes) throw new InputError(`${path} is over ${mostSwappedBytes / 2 ** 20} MiB.`);
    return this.#call("PUT", "policy", bytes);
  }

  async #call<Result>(method: "GET" | "POST" | "PUT", name: string, body?: string | Uint8Array): Promise<Result> {
    const headers = this.#token ? { authorization: `Bearer ${this.#token}` } : {};
    const signal = AbortSignal.timeout(patienceSeconds[method] * 1000);
    let status = 0;
    // Not fetch, which takes longer to load than a stop takes to send.
    const answer = await new Promise<string>((resolve, reject) => {
      request(new URL(`/api/${name}`, this.#url), { method, headers, signal, agent: false }, (response) => {
        status = response.statusCode!;
        resolve(text(response));
      })
        .on("error", reject)
        .end(body);
    })
      .then((json) => JSON.parse(json) as Result & { error?: string })
      .catch((error: unknown) => {
        throw new ReinsError(`No Reins service answers at ${this.#url}: ${messageOf(error)}.`, { cause: error });
      });
    if (status === 200) return answer;
    throw new ([400, 401, 413].includes(status) ? InputError : ReinsError)(answer.error);
  }
}
