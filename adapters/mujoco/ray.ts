// Ray decides where work runs, and ends it when Reins does. Steps go straight to each sidecar's own socket.
import { once } from "node:events";
import { connect } from "node:net";
import { InputError, messageOf, ReinsError } from "../../src/core/errors.js";
import { newToken } from "../../src/core/token.js";
import { PythonHelper } from "./helper.js";
import type { Host } from "./process.js";
import { schemaDescriptor, type Request } from "./protocol.js";
import { adapterVenv, pythonIn, type PythonOptions } from "./venv.js";

const connectMs = 5000;

export async function setUpRay(options: PythonOptions): Promise<{ folder: string; detail: string }> {
  const folder = await adapterVenv("ray", options);
  return { folder, detail: `The ray command is: ${pythonIn(folder)} -m ray.scripts.scripts` };
}

/** Left to itself, Ray would try a wrong address for many minutes. */
async function checkAddress(address: string): Promise<void> {
  if (address === "auto") return;
  const [, host, port] = /^([\w.-]+):(\d{1,5})$/.exec(address) ?? [];
  if (!(Number(port) < 65_536)) {
    throw new InputError(`Expected a Ray address such as 10.0.0.5:6379, or auto, but found "${address}".`);
  }
  const socket = connect(Number(port), host);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(connectMs) });
  } catch (error) {
    throw new InputError(`No Ray cluster answers at ${address}: ${messageOf(error)}`);
  } finally {
    socket.destroy();
  }
}

export class Cluster {
  /** If `opening` names a module of the user's, that is sent to the nodes. */
  static async join(address: string, options: PythonOptions, opening?: Request): Promise<Cluster> {
    await checkAddress(address);
    const python = options.python ?? pythonIn(await adapterVenv("ray", options));
    const helper = new PythonHelper(python, "run_ray.py", "The link to Ray", options.report);
    const { id = "", moduleFolders = [] } = opening && "openGymnasium" in opening ? opening.openGymnasium : {};
    try {
      const freeCpus = await helper.call<number>("join", { address, env_id: id, module_folders: moduleFolders });
      if (freeCpus < 1) throw new InputError(`The Ray cluster at ${address} has no free CPU.`);
      return new Cluster(helper, freeCpus);
    } catch (error) {
      await helper.close();
      throw error;
    }
  }

  readonly #helper: PythonHelper;

  private constructor(
    helper: PythonHelper,
    readonly freeCpus: number,
  ) {
    this.#helper = helper;
  }

  checkRoom(processes: number): void {
    if (processes <= this.freeCpus) return;
    throw new InputError(`--processes is ${processes}, but the Ray cluster has ${this.freeCpus} free CPUs.`);
  }

  async startSidecar(reservesCpu: boolean): Promise<Host> {
    const token = newToken();
    const descriptor = Buffer.from(schemaDescriptor()).toString("base64");
    const parameters = { token, descriptor, cpus: Number(reservesCpu) };
    const [address, port] = await this.#helper.call<[string, number]>("start_sidecar", parameters);
    const stop = async (): Promise<ReinsError> => {
      await this.#helper.call("stop_sidecar", { token }).catch(() => {});
      return new ReinsError(`The simulator on the Ray node ${address} was lost.`);
    };
    return { token, address, port: Promise.resolve(port), ended: this.#helper.ended, lastWords: "", stop };
  }

  /** Runs a command as a Ray task with one CPU, again if its node is lost, and gives it `line` to read. */
  run(command: readonly string[], line: string, folder: string): Promise<{ status: number; output: string }> {
    return this.#helper.call("run", { command, line, folder });
  }

  /** Ends all that it started. */
  close(): Promise<void> {
    return this.#helper.close();
  }
}
