import { availableParallelism } from "node:os";
import type { Frame } from "../../src/core/environment.js";
import { InputError, messageOf } from "../../src/core/errors.js";
import type { Reporter } from "../../src/core/reporter.js";
import { SidecarProcess, type Host } from "./process.js";
import { versionsOf, type Reply, type Request } from "./protocol.js";
import { Cluster } from "./ray.js";
import { joinStates, joinTransitions, partOf, sharesOf, type Share } from "./shares.js";
import { Sidecar, slowCallSeconds } from "./sidecar.js";
import { adapterVenv, pythonIn, type PythonOptions } from "./venv.js";

export interface SidecarOptions extends PythonOptions {
  readonly copies: number;
  /** How many sidecars share the copies. By default `usualProcesses`, or on a cluster one for each free CPU. */
  readonly processes?: number | undefined;
  /** The address of a Ray cluster to start them on. */
  readonly ray?: string | undefined;
  /** The pinned environment to run in, unless `python` is given. */
  readonly venv?: "simulation" | "robotics" | "box2d";
  /** How long a call may take before the simulator counts as hung. By default REINS_SIDECAR_TIMEOUT, or 30. */
  readonly timeoutSeconds?: number | undefined;
}

export type Call = (request: Request) => Promise<Reply>;

interface Worker {
  readonly share: Share;
  sidecar: Sidecar;
  /** Its latest rows, which stand for it in a call that concerns other copies. */
  rows: Reply;
}

const mostCopies = 4096;
/** With fewer, a message to the process costs about as much as cheap copies take to step. */
const leastCopiesEach = 4;
const mostLearnerThreads = 8;
/** A call that kills this many replacements as well is itself the cause. */
const mostReplacements = 2;

/** The learner works while the copies step, and keeps half the cores, up to as many as it can use. */
export function usualProcesses(copies: number, cores = availableParallelism()): number {
  const spareCores = Math.max(Math.floor(cores / 2), cores - mostLearnerThreads);
  return Math.max(1, Math.min(spareCores, Math.floor(copies / leastCopiesEach)));
}

/** The sidecars that share a batch's copies, answering as one would. It replaces any that it loses. */
export class SidecarPool {
  /** Brings a new sidecar to the state before the call that failed. `call` takes the whole batch's requests. */
  revive: (share: Share, call: Call) => Promise<unknown> = async () => {};
  readonly #workers: Worker[] = [];
  readonly #opening: Request;
  readonly #copies: number;
  readonly #timeoutSeconds: number;
  readonly #report: Reporter | undefined;
  #cluster: Cluster | undefined;
  #python = "";
  #versions: string | undefined;
  #isClosed = false;

  /** Starts the sidecars and makes their first call. */
  static async open(request: Request, options: SidecarOptions): Promise<{ sidecar: SidecarPool; reply: Reply }> {
    const pool = new SidecarPool(request, options);
    try {
      return { sidecar: pool, reply: await pool.#start(options) };
    } catch (error) {
      await pool.close();
      throw error;
    }
  }

  private constructor(opening: Request, options: SidecarOptions) {
    const { copies, processes = 1, timeoutSeconds = Number(process.env.REINS_SIDECAR_TIMEOUT || 30) } = options;
    if (!(Number.isInteger(copies) && copies >= 1 && copies <= mostCopies)) {
      throw new InputError(`Expected 1 to ${mostCopies} copies of the simulation, but found ${copies}.`);
    }
    if (!(Number.isInteger(processes) && processes >= 1)) {
      throw new InputError(`Expected a whole number of processes from 1, but found ${processes}.`);
    }
    if (!(timeoutSeconds > 0)) throw new InputError("REINS_SIDECAR_TIMEOUT must be a number of seconds above 0.");
    this.#opening = opening;
    this.#copies = copies;
    this.#timeoutSeconds = timeoutSeconds;
    this.#report = options.report;
  }

  /** The request is on the sockets when this returns. */
  call(request: Request, leastSeconds = 0): Promise<Reply> {
    const isAlone = this.#workers.length === 1 && !this.#cluster;
    return isAlone ? this.#workers[0].sidecar.call(request, leastSeconds) : this.#callAll(request, leastSeconds);
  }

  async render(copy: number): Promise<Frame> {
    this.checkCopy(copy);
    const { width, height, rgb } = (await this.call({ render: copy }, slowCallSeconds)).frame;
    return { width, height, rgb };
  }

  checkCopy(copy: number): void {
    if (Number.isInteger(copy) && copy >= 0 && copy < this.#copies) return;
    throw new RangeError(`Expected a copy from 0 to ${this.#copies - 1}, but found ${copy}.`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#workers.map(({ sidecar }) => sidecar.close()));
    await this.#cluster?.close();
  }

  async #start(options: SidecarOptions): Promise<Reply> {
    const { copies, ray, python, venv = "simulation" } = options;
    if (ray === undefined) this.#python = python ?? pythonIn(await adapterVenv(venv, options));
    else this.#cluster = await Cluster.join(ray, options, this.#opening);
    const processes = Math.min(copies, options.processes ?? this.#cluster?.freeCpus ?? usualProcesses(copies));
    this.#cluster?.checkRoom(processes);
    if (ray !== undefined || processes > 1) {
      this.#report?.(`Simulating ${copies} copies in ${processes} processes${ray ? ` on the cluster at ${ray}` : ""}`);
    }

    const shares = sharesOf(copies, processes);
    const replies = await allEnded(
      shares.map(async (share) => {
        const { sidecar, reply } = await this.#openSidecar(share, true);
        const observations = new Uint8Array(4 * share.count * (reply.environment?.observation.names.length ?? 0));
        const transition = { observations, rewards: [], outcomes: [], successes: [] };
        const rows = (reply.physics ? { state: reply.physics.state } : { transition }) as unknown as Reply;
        this.#workers.push({ share, sidecar, rows });
        return reply;
      }),
    );
    this.#workers.sort((a, b) => a.share.first - b.share.first);
    if (replies[0].physics) replies[0].physics.state = joinStates(replies.map(({ physics }) => physics.state));
    return replies[0];
  }

  async #openSidecar(share: Share, reservesCpu: boolean): Promise<{ sidecar: Sidecar; reply: Reply }> {
    const host: Host =
      (await this.#cluster?.startSidecar(reservesCpu)) ?? new SidecarProcess(this.#python, this.#report);
    const opened = await Sidecar.open(host, partOf(this.#opening, share)!, this.#timeoutSeconds);
    const versions = JSON.stringify(versionsOf((opened.reply.physics ?? opened.reply.environment).versions));
    if ((this.#versions ??= versions) === versions && !this.#isClosed) return opened;
    await opened.sidecar.close();
    if (this.#isClosed) return opened;
    throw new InputError(`The simulator on ${host.address} has ${versions}, but another has ${this.#versions}.`);
  }

  async #callAll(request: Request, leastSeconds: number): Promise<Reply> {
    const answers = await allEnded(
      this.#workers.map((worker) => {
        const part = partOf(request, worker.share);
        return part && this.#callWorker(worker, part, leastSeconds);
      }),
    );
    if ("render" in request || "judge" in request) return answers.find((answer) => answer !== undefined)!;
    const rows = this.#workers.map((worker) => worker.rows);
    if (rows[0].state) return { state: joinStates(rows.map(({ state }) => state)) } as Reply;
    return { transition: joinTransitions(rows.map(({ transition }) => transition)) } as Reply;
  }

  async #callWorker(worker: Worker, request: Request, leastSeconds: number): Promise<Reply> {
    const call = async (part: Request): Promise<Reply> => {
      const reply = await worker.sidecar.call(part, leastSeconds);
      return "render" in part || "judge" in part ? reply : (worker.rows = reply);
    };
    for (let replacements = 0; ; replacements++) {
      try {
        if (replacements > 0) {
          // Whatever took the last one may have taken its CPU too.
          worker.sidecar = (await this.#openSidecar(worker.share, false)).sidecar;
          await this.revive(worker.share, (whole) => call(partOf(whole, worker.share)!));
        }
        return await call(request);
      } catch (error) {
        // In the midst of a replay there is no settled state to go back to.
        const isMendable = worker.sidecar.isGone && !this.#isClosed && !("replay" in request);
        if (!isMendable || replacements === mostReplacements) throw error;
        const { first, count } = worker.share;
        this.#report?.(`${messageOf(error)}\nMoving copies ${first} to ${first + count - 1} to a new process.`);
      }
    }
  }
}

/** As `Promise.all`, but it rejects only once nothing is in flight. */
async function allEnded<T>(work: readonly (Promise<T> | T)[]): Promise<T[]> {
  return (await Promise.allSettled(work)).map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}
