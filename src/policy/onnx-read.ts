// From a feed-forward ONNX graph, ours or another tool's, to a policy's graph.
import { messageOf } from "../core/errors.js";
import { sum } from "../core/numbers.js";
import type { Shape } from "../graph/graph.js";
import type { PolicyNetwork } from "./network.js";
import { Calculator } from "./onnx-calculator.js";
import { Call } from "./onnx-call.js";
import { operators } from "./onnx-operators.js";
import type { OnnxGraph, OnnxNode, OnnxTensor } from "./onnx-schema.js";
import { readTensor, type Value } from "./onnx-values.js";

const mostNodes = 5000;

export interface Ports {
  readonly input: string;
  /** The input's shape, with a batch of one. */
  readonly dims: Shape;
  readonly output: string;
}

function operatorName({ opType, domain }: OnnxNode): string {
  return domain && domain !== "ai.onnx" ? `${domain}.${opType}` : opType;
}

/** The nodes that the outputs depend on, in order. Refuses, all at once, the operators that Reins lacks. */
export function runnableNodes(nodes: readonly OnnxNode[], outputs: readonly string[]): OnnxNode[] {
  if (nodes.length > mostNodes) throw new Error(`it has ${nodes.length} operations, and the limit is ${mostNodes}`);
  const wanted = new Set(outputs);
  const needed = nodes.toReversed().filter((node) => {
    if (!node.outputs.some((name) => name && wanted.has(name))) return false;
    for (const name of node.inputs) wanted.add(name);
    return true;
  });
  const unknown = [...new Set(needed.reverse().map(operatorName))].filter((name) => !operators.has(name));
  if (unknown.length === 0) return needed;
  const recurrent = unknown.some((name) => /^(LSTM|GRU|RNN)$/.test(name)) ? ": a policy must be feed-forward" : "";
  const named = `operator${unknown.length > 1 ? "s" : ""} ${unknown.slice(0, 12).join(", ")}`;
  throw new Error(`it uses the ${named}, which Reins does not run${recurrent}`);
}

/** The weights, and the values of constants. */
export function tensorsOf({ nodes, initializers }: OnnxGraph): OnnxTensor[] {
  return [...initializers, ...nodes.flatMap(({ attributes = [] }) => attributes.flatMap(({ tensor }) => tensor ?? []))];
}

function storedCount({ rawData, floats, doubles }: OnnxTensor): number {
  return (rawData?.length ?? 0) / 4 + (floats?.length ?? 0) + (doubles?.length ?? 0);
}

export function fromOnnx(graph: OnnxGraph, { input, dims, output }: Ports): PolicyNetwork {
  const { nodes, initializers } = graph;
  const calculator = new Calculator(dims, sum(tensorsOf(graph).map(storedCount)));
  const tensors = new Map(initializers.map((tensor) => [tensor.name, tensor]));
  const values = new Map<string, Value>([[input, calculator.observation]]);
  const find = (name: string): Value => {
    if (!values.has(name) && tensors.has(name)) values.set(name, readTensor(tensors.get(name)!));
    if (!values.has(name)) throw new Error(`nothing gives the value "${name}"`);
    return values.get(name)!;
  };

  for (const node of runnableNodes(nodes, [output])) {
    try {
      const inputs = node.inputs.map((name) => (name ? find(name) : undefined));
      const results = [operators.get(node.opType)!(new Call(node, inputs, calculator))].flat();
      calculator.spend(sum(results.map((result) => ("values" in result ? result.values.length : 0))));
      results.forEach((result, at) => values.set(node.outputs[at], result));
    } catch (error) {
      throw new Error(`at the ${node.opType} that gives "${node.outputs[0]}", ${messageOf(error)}`, { cause: error });
    }
  }
  const action = find(output);
  if (!("node" in action)) throw new Error("its action does not depend on its observation");
  return { action: action.node, weights: calculator.weights };
}
