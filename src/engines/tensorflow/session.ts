import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import type { EngineDescription, Session } from "../../graph/engine.js";
import { sizeOf } from "../../graph/graph.js";
import type { Program } from "../../graph/graph.js";
import { noiseKey } from "../../graph/noise.js";
import { LoadedModel } from "./binding.js";
import type { Binding } from "./binding.js";
import { buildModel } from "./model.js";
import type { Call, Model } from "./model.js";
import { host } from "./scope.js";
import { Uploads } from "./uploads.js";

/** Positions within a variable are int32. */
const mostFloats = 2 ** 31 - 1;

/** A step of training makes two calls into TensorFlow: its writes go up with a run, and its actions come back. */
export class TensorflowSession implements Session {
  readonly #sizes: ReadonlyMap<string, number>;
  readonly #graphs: readonly string[];
  readonly #seed: number;
  readonly #model: Model;
  readonly #loaded: LoadedModel;
  readonly #uploads = new Uploads();
  /** As the last run left them. */
  readonly #outputs = new Map<string, Float32Array>();
  #failure: ReinsError | undefined;

  constructor(
    binding: Binding,
    readonly description: EngineDescription,
    program: Program,
    seed: number,
  ) {
    this.#sizes = new Map(Array.from(program.variables, ([name, shape]) => [name, sizeOf(shape)]));
    for (const [name, size] of this.#sizes) {
      if (size <= mostFloats) continue;
      throw new InputError(
        `${name} would take ${(size / 2 ** 28).toFixed(1)} GiB, but the tensorflow engine holds under 8 GiB in one ` +
          "array. Lower sac.replayCapacity.",
      );
    }
    this.#graphs = [...program.graphs.keys()];
    this.#seed = seed;
    this.#model = buildModel(program, description.device === "gpu" ? "/device:GPU:0" : host);
    this.#loaded = new LoadedModel(binding, this.#model.savedModel);
    this.#call(this.#model.clear, [[0]]);
  }

  write(variable: string, values: Float32Array, offset = 0): void {
    if (!this.#uploads.accepts(variable, offset, values.length)) this.#upload();
    this.#uploads.add(variable, values, offset);
    this.#outputs.delete(variable);
  }

  async read(variable: string, offset = 0, length = Infinity): Promise<Float32Array> {
    const end = Math.min(offset + length, this.#sizes.get(variable)!);
    const output = this.#outputs.get(variable);
    if (output) return output.subarray(offset, end);
    if (this.#uploads.variables.includes(variable)) this.#upload();
    const only = (bound: number): number[] => Array.from(this.#sizes.keys(), (name) => (name === variable ? bound : 0));
    return this.#call(this.#model.read, [only(offset), only(end)]);
  }

  run(graphs: readonly string[], tick: number): void {
    const { inputs, outputs, run } = this.#model;
    if (!this.#uploads.variables.every((variable) => inputs.includes(variable))) this.#upload();
    const indices = graphs.map((graph) => this.#graphs.indexOf(graph));
    const keys = graphs.map((_, step) => noiseKey(this.#seed, tick + step));
    const values = this.#call(run, [...this.#uploads.take(inputs), indices, keys]);
    let offset = 0;
    for (const name of outputs) this.#outputs.set(name, values.subarray(offset, (offset += this.#sizes.get(name)!)));
  }

  /** TensorFlow's threads may still be at work after a failed call, and freeing the model under them would crash. */
  async close(): Promise<void> {
    if (!this.#failure) this.#loaded.close();
  }

  #upload(): void {
    this.#call(this.#model.write, this.#uploads.take([...this.#sizes.keys()]));
  }

  /** A failed call leaves the variables part done, so nothing may be read into a checkpoint after it. */
  #call(call: Call, feeds: readonly ArrayLike<number>[]): Float32Array {
    if (this.#failure) throw this.#failure;
    try {
      return this.#loaded.call(call, feeds);
    } catch (cause) {
      this.#outputs.clear();
      throw (this.#failure = explain(cause, this.description));
    }
  }
}

function explain(cause: unknown, { device }: EngineDescription): ReinsError {
  const where = `the ${device.toUpperCase()}`;
  const summary = /OOM|out.of.memory|RESOURCE_EXHAUSTED/i.test(messageOf(cause))
    ? `TensorFlow ran out of memory on ${where}. Free some, or lower sac.replayCapacity, sac.batchSize or sac.hidden.`
    : `TensorFlow failed on ${where}. To go on without it, give --engine cpu.`;
  return new ReinsError(`${summary}\n${messageOf(cause)}`, { cause });
}
