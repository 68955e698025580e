import { Worker } from "node:worker_threads";

/** Starts a module on a thread of its own. */
export function startWorker(module: URL, workerData: unknown): Worker {
  // A worker inherits Node's flags, and refuses to start from a file under `node --input-type=module -e`.
  const inheritsFlags = !process.execArgv.some((flag) => flag.startsWith("--input-type"));
  return new Worker(module, { workerData, execArgv: inheritsFlags ? undefined : [] });
}
