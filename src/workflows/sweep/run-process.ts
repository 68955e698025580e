// One run of a sweep. Its order is a line on standard input, and it ends at once when that input does.
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { usualProcesses } from "../../../adapters/mujoco/pool.js";
import { messageOf } from "../../core/errors.js";
import { RunFolder } from "../../store/run-folder.js";
import { evaluate } from "../evaluate.js";
import { resume, trainResolved } from "../train.js";
import { endingPrefix, type RunEnding, type RunOrder } from "./runner.js";

/** A traceback's end says most, and the whole line must fit in what the sweep keeps of the output. */
const mostFailureCharacters = 1200;

async function carryOut(order: RunOrder, signal: AbortSignal): Promise<RunEnding> {
  const { experiment, folder, episodes, cores, python, device } = order;
  const threads = Math.min(experiment.settings.threads ?? cores, cores);
  const options = { python, device, threads, signal, processes: usualProcesses(experiment.settings.copies, cores) };
  const run = new RunFolder(folder);
  // A process id from another node means nothing here, and the sweep holds the lock on all its runs.
  if (order.isOnCluster) run.breakLock();
  const hasCheckpoint = existsSync(run.file("checkpoint"));
  if (!hasCheckpoint) rmSync(folder, { recursive: true, force: true });
  const { policy, interrupted } = hasCheckpoint
    ? await resume(folder, options)
    : await trainResolved(
        { ...experiment, settings: { ...experiment.settings, threads } },
        { ...options, out: folder },
      );
  if (interrupted) return { failure: "It was stopped." };
  const { meanReturn, successRate } = await evaluate(policy, { ...experiment.code, python, episodes, processes: 1 });
  return { meanReturn, successRate };
}

const stop = new AbortController();
process.on("SIGTERM", () => stop.abort());
// It saves nothing more, since another process may be about to take its folder over.
const input = createInterface({ input: process.stdin }).on("close", () => process.kill(process.pid, "SIGKILL"));
const [line] = (await once(input, "line")) as [string];
const ending = await carryOut(JSON.parse(line) as RunOrder, stop.signal).catch((error: unknown) => ({
  failure: messageOf(error).slice(-mostFailureCharacters),
}));
process.stdout.write(`\n${endingPrefix}${JSON.stringify(ending)}\n`, () => process.exit());
