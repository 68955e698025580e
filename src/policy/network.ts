import { compile, type Compiled } from "../engines/cpu/compile.js";
import { link } from "../engines/cpu/link.js";
import type { Policy } from "../core/policy.js";
import { nodesOf } from "../graph/graph.js";
import type { Node } from "../graph/graph.js";

/** A graph for one row. The variable `observation` is its input, and every other variable is in `weights`. */
export interface PolicyNetwork {
  readonly action: Node;
  readonly weights: ReadonlyMap<string, Float32Array>;
}

/** Compiled code and its shared memory, which can be sent to another thread without copying. */
export interface PortableNetwork {
  readonly compiled: Compiled;
  readonly input: Float32Array;
  readonly output: Float32Array;
}

/** Compiles a network to WebAssembly alone, which gives the same bits on every machine. */
export function compileNetwork(network: PolicyNetwork, observationSize: number): Policy["act"] {
  return linkNetwork(compilePortable(network, observationSize));
}

export function compilePortable({ action, weights }: PolicyNetwork, observationSize: number): PortableNetwork {
  const graph = new Map([["action", action]]);
  const variables = new Map([
    ["observation", [1, observationSize]],
    ["action", action.shape],
    ...nodesOf(graph).flatMap((node) => (node.op === "variable" ? [[node.name, node.shape] as const] : [])),
  ]);
  const { compiled, memory } = compile(
    { variables, graphs: new Map([["act", graph]]) },
    { blas: false, mostThreads: 1 },
  );
  for (const [name, values] of weights) if (variables.has(name)) memory.variable(name).set(values);
  return { compiled, input: memory.variable("observation"), output: memory.variable("action") };
}

export function linkNetwork({ compiled, input, output }: PortableNetwork): Policy["act"] {
  const [run] = link(compiled, 0);
  return (observation, result) => {
    if (observation.length !== input.length || result.length !== output.length) {
      throw new RangeError(
        `The policy takes ${input.length} observations and gives ${output.length} actions, ` +
          `not ${observation.length} and ${result.length}`,
      );
    }
    input.set(observation);
    run(0);
    result.set(output);
  };
}
