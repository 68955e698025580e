import { InputError, messageOf, ReinsError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import { heaviestGraph } from "../engines/work.js";
import type { Engine, Session } from "../graph/engine.js";
import type { Program } from "../graph/graph.js";
import { cpuCandidate, engineOf, gpuCandidates, mayHaveGpu } from "./engine-candidates.js";
import type { Candidate, EngineChoice } from "./engine-candidates.js";
import { timeUpdate } from "./engine-trial.js";

export type { EngineChoice };

/** The CPU does this many in under a millisecond, about what a GPU takes to be asked and to answer. */
const leastMultiplyAddsForGpu = 2e7;

export async function chooseEngine(choice: EngineChoice): Promise<Engine> {
  const { device = "auto", engine, threads, report } = choice;
  if (engine === "cpu" && device === "gpu") {
    throw new InputError("The cpu engine cannot use a GPU. Leave out --engine cpu or --device gpu.");
  }
  if (engine === "webgpu") await (await import("../engines/webgpu/dawn.js")).installDawn(report);
  if (engine === "webgpu" || engine === "tensorflow") return engineOf({ engine, device, threads });
  if (device === "gpu") return bestGpu(report);
  const cpu = await cpuCandidate(choice);
  return engine === "cpu" || device === "cpu" ? engineOf(cpu) : bestDevice(cpu, report);
}

async function bestGpu(report?: Reporter): Promise<Engine> {
  if (!mayHaveGpu()) {
    throw noGpu([
      "This machine has no GPU driver loaded: /dev/nvidiactl and /dev/dri/renderD* are missing.",
      "The webgpu engine needs a Vulkan driver, and the tensorflow engine NVIDIA's driver for CUDA 12 (libcuda.so.1).",
    ]);
  }
  const { candidates, missing } = await gpuCandidates(report);
  return async (program, seed) => {
    const race = new Race(program, missing);
    if (candidates.length > 1) await race.time(candidates);
    const session = await race.open(candidates.length > 1 ? race.ranking : candidates, seed);
    if (!session) throw noGpu(race.failures);
    if (candidates.length > 1) report?.(`Chose ${session.description.engine}. ${race.summary}`);
    return session;
  };
}

function noGpu(reasons: readonly string[]): ReinsError {
  return new ReinsError(["--device gpu found no GPU that works.", ...reasons, "Or use --device cpu."].join("\n"));
}

function bestDevice(cpu: Candidate, report?: Reporter): Engine {
  return async (program, seed) => {
    const onCpu = async (reason: string): Promise<Session> => {
      report?.(`Chose the CPU. ${reason}`);
      return (await engineOf(cpu))(program, seed);
    };
    if (!mayHaveGpu()) return onCpu("This machine has no GPU.");
    if (heaviestGraph(program).multiplyAdds < leastMultiplyAddsForGpu) {
      return onCpu("Networks and batches this small are faster there than on a GPU.");
    }
    const { candidates, missing } = await gpuCandidates(report);
    const race = new Race(program, missing);
    await race.time(candidates);
    if (race.ranking.length === 0) return onCpu(["No GPU works.", ...race.failures].join("\n  "));
    await race.time([cpu]);
    const fasterGpus = race.ranking.includes(cpu) ? race.ranking.slice(0, race.ranking.indexOf(cpu)) : race.ranking;
    const session = await race.open(fasterGpus, seed);
    if (!session) return onCpu(race.summary);
    report?.(`Chose the GPU. ${race.summary}`);
    return session;
  };
}

/** Times engines on one program, and keeps the reasons of those that fail. */
class Race {
  readonly failures: string[] = [];
  readonly #updateMs = new Map<Candidate, number>();

  constructor(
    readonly program: Program,
    readonly missing: readonly string[],
  ) {
    this.failures.push(...missing);
  }

  /** Fastest first. */
  get ranking(): Candidate[] {
    return [...this.#updateMs].sort(([, a], [, b]) => a - b).map(([candidate]) => candidate);
  }

  get summary(): string {
    const times = this.ranking.map((each) => `${this.#updateMs.get(each)!.toFixed(2)} ms on ${each.engine}`);
    return [`An update takes ${times.join(", ")}.`, ...this.failures.slice(this.missing.length)].join("\n  ");
  }

  async time(candidates: readonly Candidate[]): Promise<void> {
    for (const candidate of candidates) {
      await this.#attempt(candidate, async () =>
        this.#updateMs.set(candidate, await timeUpdate(candidate, this.program)),
      );
    }
  }

  /** The first that opens. One that was timed on another day may not. */
  async open(candidates: readonly Candidate[], seed: number): Promise<Session | undefined> {
    for (const candidate of candidates) {
      const session = await this.#attempt(candidate, async () => (await engineOf(candidate))(this.program, seed));
      if (session) return session;
    }
    return undefined;
  }

  #attempt<T>({ engine }: Candidate, work: () => Promise<T>): Promise<T | undefined> {
    return work().catch((error: unknown) => void this.failures.push(`${engine}: ${messageOf(error)}`));
  }
}
