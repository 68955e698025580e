// A policy's graph as standard ONNX operators.
import { bytesOf } from "../core/saved.js";
import { literalOf, nodesOf } from "../graph/graph.js";
import type { Node } from "../graph/graph.js";
import type { PolicyNetwork } from "./network.js";
import { elementwiseOperators } from "./onnx-operators.js";
import { dataTypes, integerAttributeType, integersAttributeType } from "./onnx-schema.js";
import type { OnnxGraph } from "./onnx-schema.js";

function attributesOf(node: Node): OnnxGraph["nodes"][number]["attributes"] {
  if (node.op === "concat") return [{ name: "axis", type: integerAttributeType, integer: node.axis }];
  // ReduceSum takes its axes as an input from opset 13, but ReduceMax only from 18.
  if (node.op === "reduce" && node.fn === "max")
    return [{ name: "axes", type: integersAttributeType, integers: [node.axis] }];
  return [];
}

export function toOnnx({ action, weights }: PolicyNetwork): OnnxGraph {
  const graph: OnnxGraph = { nodes: [], initializers: [] };
  const names = new Map<Node, string>();
  const constant = (name: string, dims: readonly number[], values: Float32Array | BigInt64Array): string => {
    const dataType = values instanceof Float32Array ? dataTypes.float32 : dataTypes.int64;
    const rawData = bytesOf(values);
    graph.initializers.push({ name, dims: [...dims], dataType, rawData });
    return name;
  };
  const integer = (value: number): string =>
    constant(`integer.${graph.initializers.length}`, [1], BigInt64Array.of(BigInt(value)));

  const storedValues = (node: Node): Float32Array | undefined => {
    if (node.op === "reshape") return storedValues(node.inputs[0]);
    if (node.op === "slice" && node.axis === node.shape.length - 1) {
      const [whole, end] = [node.inputs[0].shape[node.axis], node.start + node.shape[node.axis]];
      return storedValues(node.inputs[0])?.filter((_, at) => at % whole >= node.start && at % whole < end);
    }
    return node.op === "constant" ? node.values : node.op === "variable" ? weights.get(node.name) : undefined;
  };
  /** Arrays are written when first used, since runtimes warn about any that no operator reads. */
  const nameOf = (node: Node): string => {
    if (!names.has(node)) {
      const name = node.op === "variable" ? node.name : `constant.${node.id}`;
      const values = storedValues(node);
      names.set(node, values ? constant(name, node.shape, values) : name);
    }
    return names.get(node)!;
  };
  const operatorFor = (node: Node): [opType: string, ...inputs: string[]] => {
    const [input, second] = node.inputs;
    if (node.op === "matmul") return ["MatMul", nameOf(input), nameOf(second)];
    if (node.op === "reduce" && node.fn === "add") return ["ReduceSum", nameOf(input), integer(node.axis)];
    if (node.op === "reduce") return ["ReduceMax", nameOf(input)];
    if (node.op === "concat") return ["Concat", ...node.inputs.map(nameOf)];
    if (node.op === "slice") {
      return ["Slice", nameOf(input), ...[node.start, node.start + node.shape[node.axis], node.axis].map(integer)];
    }
    if (node.op === "elementwise" && node.fn === "max" && literalOf(second) === 0) return ["Relu", nameOf(input)];
    const opType = node.op === "elementwise" && elementwiseOperators.get(node.fn);
    if (!opType) throw new Error(`A policy cannot be exported with the operation ${"fn" in node ? node.fn : node.op}`);
    return [opType, ...node.inputs.map(nameOf)];
  };

  for (const node of nodesOf(new Map([["action", action]]))) {
    if (node.op === "variable" || storedValues(node)) continue;
    const [opType, ...inputs] = operatorFor(node);
    names.set(node, node === action ? "action" : `${opType}.${graph.nodes.length}`);
    graph.nodes.push({ opType, inputs, outputs: [nameOf(node)], attributes: attributesOf(node) });
  }
  return graph;
}
