// Each of a sweep's runs has a process of its own, here or on a node of a Ray cluster.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { dirname } from "node:path";
import { Cluster, type PythonOptions } from "../../../adapters/mujoco/index.js";
import { packagePath } from "../../core/package.js";
import type { EngineChoice } from "../engines.js";
import type { Experiment } from "../experiment.js";
import type { Score } from "./folder.js";

export interface RunOrder extends Pick<EngineChoice, "device" | "python"> {
  readonly experiment: Experiment;
  readonly folder: string;
  readonly episodes: number;
  /** Its share of the machine. */
  readonly cores: number;
  readonly isOnCluster?: boolean;
}

export type RunEnding = Score | { readonly failure: string };

export interface Runner {
  /** How many runs it has room for. */
  readonly cores: number;
  run(order: RunOrder): Promise<RunEnding>;
  /** Ends the runs under way, which can be resumed. */
  stop(): Promise<void>;
}

export const endingPrefix = "ending ";
const script = packagePath("dist/src/workflows/sweep/run-process.js");
const keptCharacters = 8192;

function endingOf({ status, output }: { status: number | string; output: string }): RunEnding {
  const line = output.split("\n").findLast((text) => text.startsWith(endingPrefix));
  if (line) return JSON.parse(line.slice(endingPrefix.length)) as RunEnding;
  return { failure: `Its process ended (${status}).\n${output}`.trim() };
}

export function localRunner(): Runner {
  const stopping = new Set<() => void>();
  return {
    cores: availableParallelism(),
    async run(order) {
      // In a process group of its own, the terminal's Ctrl-C does not reach it.
      const child = spawn(process.execPath, [script], { detached: true, windowsHide: true });
      const stop = (): void => void child.kill("SIGTERM");
      stopping.add(stop);
      let output = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-keptCharacters)));
      }
      child.stdin.on("error", () => {}).write(`${JSON.stringify(order)}\n`);
      const [status, signal] = await once(child, "close").finally(() => stopping.delete(stop));
      return endingOf({ status: signal ?? status, output });
    },
    stop: async () => stopping.forEach((stop) => stop()),
  };
}

export async function rayRunner(address: string, options: PythonOptions): Promise<Runner> {
  const cluster = await Cluster.join(address, options);
  return {
    cores: cluster.freeCpus,
    async run(order) {
      const line = JSON.stringify({ ...order, cores: 1, isOnCluster: true });
      return endingOf(await cluster.run([process.execPath, script], line, dirname(dirname(order.folder))));
    },
    stop: () => cluster.close(),
  };
}
