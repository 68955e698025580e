import { compile } from "../engines/cpu/compile.js";
import { link, type Runner } from "../engines/cpu/link.js";
import type { Memory } from "../engines/cpu/memory.js";
import type { Program } from "../graph/graph.js";
import { noiseKey } from "../graph/noise.js";

/**
 * A learner's exploring policy for one copy, in WebAssembly alone. A control loop acts on it in its own thread, and so
 * never waits for an update. Both the program and the weights can be posted to that thread.
 */
export class Explorer {
  /** The caller fills this before `act`. */
  readonly observation: Float32Array;
  /** What `act` chose, in -1..1. */
  readonly action: Float32Array;
  /** The same in the environment's units. */
  readonly command: Float32Array;
  readonly #memory: Memory;
  readonly #wander: Runner;
  readonly #explore: Runner;
  #ticks = 0;

  constructor(
    program: Program,
    readonly seed: number,
  ) {
    const { compiled, memory } = compile(program, { blas: false, mostThreads: 1 });
    [this.#wander, this.#explore] = link(compiled, 0);
    this.#memory = memory;
    this.observation = memory.variable("observations");
    this.action = memory.variable("actions");
    this.command = memory.variable("commands");
  }

  setWeights(weights: ReadonlyMap<string, Float32Array>): void {
    for (const [name, values] of weights) this.#memory.variable(name).set(values);
  }

  /** By the policy, or at random while the learner is still warming up. */
  act(atRandom = false): void {
    (atRandom ? this.#wander : this.#explore)(noiseKey(this.seed, this.#ticks++));
  }
}
