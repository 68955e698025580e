import { parentPort, workerData } from "node:worker_threads";
import type { Compiled } from "./compile.js";
import { link } from "./link.js";
import { Team } from "./team.js";

export interface WorkerData {
  readonly compiled: Compiled;
  readonly thread: number;
  readonly team: SharedArrayBuffer;
  readonly blasLibrary: string | null;
}

const { compiled, thread, team: shared, blasLibrary } = workerData as WorkerData;
const team = new Team(compiled.threads, shared);
const blas = blasLibrary === null ? undefined : new (await import("./blas.js")).Blas(blasLibrary, compiled.memory);
const runners = link(compiled, thread, { product: blas?.product, native: blas?.native, barrier: team.barrier });
parentPort!.postMessage("ready");
team.follow(runners);
