// Between a policy's graph and standard ONNX operators, both ways.
import { GraphBuilder } from "../graph/builder.js";
import { literalOf, nodesOf, sizeOf } from "../graph/graph.js";
import type { ElementwiseFunction, Node } from "../graph/graph.js";
import type { PolicyNetwork } from "./network.js";
import { dataTypes } from "./onnx-schema.js";
import type { OnnxGraph, OnnxTensor } from "./onnx-schema.js";

const elementwiseOperators = new Map<ElementwiseFunction, string>([
  ["neg", "Neg"],
  ["abs", "Abs"],
  ["exp", "Exp"],
  ["log", "Log"],
  ["sqrt", "Sqrt"],
  ["tanh", "Tanh"],
  ["add", "Add"],
  ["sub", "Sub"],
  ["mul", "Mul"],
  ["div", "Div"],
  ["max", "Max"],
  ["min", "Min"],
]);

export function toOnnx({ action, weights }: PolicyNetwork): OnnxGraph {
  const graph: OnnxGraph = { nodes: [], initializers: [] };
  const names = new Map<Node, string>();
  const constant = (name: string, dims: readonly number[], values: Float32Array | BigInt64Array): string => {
    const dataType = values instanceof Float32Array ? dataTypes.float32 : dataTypes.int64;
    const rawData = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    graph.initializers.push({ name, dims: [...dims], dataType, rawData });
    return name;
  };
  const integer = (value: number): string =>
    constant(`integer.${graph.initializers.length}`, [1], BigInt64Array.of(BigInt(value)));

  const storedValues = (node: Node): Float32Array | undefined => {
    if (node.op === "reshape") return storedValues(node.inputs[0]);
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
    graph.nodes.push({ opType, inputs, outputs: [nameOf(node)] });
  }
  return graph;
}

function floatsOf({ name, dims, rawData }: OnnxTensor): Float32Array {
  const values = new Float32Array(Uint8Array.from(rawData).buffer);
  if (values.length === sizeOf(dims)) return values;
  throw new Error(`"${name}" has ${values.length} values for the shape [${dims.join(", ")}]`);
}

export function fromOnnx({ nodes, initializers }: OnnxGraph, observationSize: number): PolicyNetwork {
  const builder = new GraphBuilder();
  const weights = new Map<string, Float32Array>();
  const values = new Map([["observation", builder.variable("observation", [1, observationSize])]]);
  const integers = new Map<string, number>();
  for (const tensor of initializers) {
    const { name, dims, dataType, rawData } = tensor;
    if (dataType === dataTypes.int64) integers.set(name, Number(Buffer.from(rawData).readBigInt64LE()));
    else if (dims.length === 0) values.set(name, builder.literal(floatsOf(tensor)[0]));
    else {
      weights.set(name, floatsOf(tensor));
      values.set(name, builder.variable(name, dims));
    }
  }

  const find = <T>(table: ReadonlyMap<string, T>, name: string): T => {
    if (!table.has(name)) throw new Error(`nothing gives the value "${name}"`);
    return table.get(name)!;
  };
  const build = (opType: string, inputs: readonly string[]): Node => {
    const first = find(values, inputs[0]);
    if (opType === "Relu") return builder.apply("max", first, 0);
    if (opType === "MatMul") return builder.matmul(first, find(values, inputs[1]));
    if (opType === "ReduceSum") return builder.reduce("add", first, find(integers, inputs[1]));
    if (opType === "Slice") {
      const [start, end, axis] = inputs.slice(1).map((name) => find(integers, name));
      if (!(start >= 0 && start < end && end <= first.shape[axis])) throw new Error("a slice is out of range");
      return builder.slice(first, axis, start, end - start);
    }
    const [fn] = [...elementwiseOperators].find(([, operator]) => operator === opType) ?? [];
    if (!fn) throw new Error(`it uses the operator ${opType}, which Reins does not run`);
    return builder.apply(fn, ...inputs.map((name) => find(values, name)));
  };
  for (const { opType, inputs, outputs } of nodes) values.set(outputs[0], build(opType, inputs));
  return { action: find(values, "action"), weights };
}
