// Turns one graph into one function for XLA to compile.
import { scramble } from "../../core/random.js";
import { nodesOf, sizeOf } from "../../graph/graph.js";
import type { ElementwiseFunction, Graph, Node, Shape } from "../../graph/graph.js";
import { encode, Type } from "./schema.js";
import { after, Scope } from "./scope.js";
import type { OperationName, Value } from "./scope.js";

export const mustCompile = { _XlaMustCompile: { flag: true } };

const float = { T: Type.float32 };

const elementwiseOperations: Record<ElementwiseFunction, OperationName> = {
  neg: "Neg",
  abs: "Abs",
  exp: "Exp",
  log: "Log",
  sqrt: "Sqrt",
  tanh: "Tanh",
  cos: "Cos",
  add: "AddV2",
  sub: "Sub",
  mul: "Mul",
  div: "RealDiv",
  max: "Maximum",
  min: "Minimum",
  greater: "Greater",
  greaterEqual: "GreaterEqual",
  select: "SelectV2",
};

/** By default, recent NVIDIA cards round a product's inputs to 10 bits, and the engines would no longer agree. */
const highestPrecision = 2;

/** The function takes the noise key, then a handle to each of `variables`. It returns nothing. */
export function lowerGraph(name: string, graph: Graph): { definition: object; variables: string[] } {
  const nodes = nodesOf(graph);
  const read = nodes.flatMap((node) => (node.op === "variable" ? [node.name] : []));
  const variables = [...new Set([...read, ...graph.keys()])];
  const handles = new Map(variables.map((variable, index) => [variable, `variable${index}`]));

  const lowering = new Lowering(handles);
  const { scope } = lowering;
  for (const node of nodes) lowering.add(node);
  const reads = nodes.filter((node) => node.op === "variable").map((node) => after(lowering.valueOf(node)));
  const allRead = after(scope.add("NoOp", reads));
  const writes = [...graph].map(([variable, node]) => {
    const flat = lowering.reshape(lowering.valueOf(node), [sizeOf(node.shape)]);
    return after(scope.add("AssignVariableOp", [handles.get(variable)!, flat, allRead], { dtype: Type.float32 }));
  });

  const definition = scope.toFunction(name, {
    inputs: { key: Type.int32, ...Object.fromEntries([...handles.values()].map((handle) => [handle, Type.resource])) },
    effect: scope.add("NoOp", writes),
    attributes: { ...mustCompile, _noinline: { flag: true } },
  });
  return { definition, variables };
}

class Lowering {
  readonly scope = new Scope("function");
  readonly #values = new Map<Node, Value>();

  constructor(readonly handles: ReadonlyMap<string, Value>) {}

  add(node: Node): void {
    this.#values.set(node, this.#lower(node));
  }

  valueOf(node: Node): Value {
    return this.#values.get(node)!;
  }

  reshape(value: Value, shape: Shape): Value {
    return this.scope.add("Reshape", [value, this.scope.integers(shape)], float);
  }

  #lower(node: Node): Value {
    const { scope } = this;
    const { shape } = node;
    const inputs = node.inputs.map((input) => this.valueOf(input));
    switch (node.op) {
      case "variable":
        return this.reshape(
          scope.add("ReadVariableOp", [this.handles.get(node.name)!], { dtype: Type.float32 }),
          shape,
        );
      case "constant":
        return scope.constant(node.values, shape);
      case "noise":
        return this.#uniform(this.#noiseBits(node.stream, shape));
      case "sample": {
        const { stream } = node;
        const picks = this.#cast(
          this.reshape(inputs[1], stream === undefined ? [shape[0]] : []),
          Type.float32,
          Type.uint32,
        );
        const rows =
          stream === undefined
            ? picks
            : scope.add("FloorMod", [this.#noiseBits(stream, [shape[0]]), picks], { T: Type.uint32 });
        const types = { Tparams: Type.float32, Tindices: Type.int32, Taxis: Type.int32 };
        return scope.add("GatherV2", [inputs[0], this.#cast(rows, Type.uint32, Type.int32), scope.integer(0)], types);
      }
      case "elementwise":
        return this.#elementwise(node.fn, inputs);
      case "reduce": {
        const attributes = { ...float, keep_dims: true };
        return scope.add(node.fn === "add" ? "Sum" : "Max", [inputs[0], scope.integer(node.axis)], attributes);
      }
      case "matmul":
        return this.#matmul(node);
      case "concat":
        return scope.concat(inputs, node.axis);
      case "slice": {
        const begin = scope.integers(shape.map((_, axis) => (axis === node.axis ? node.start : 0)));
        return scope.add("Slice", [inputs[0], begin, scope.integers(shape)], { ...float, Index: Type.int32 });
      }
      case "transpose": {
        const axes = [...shape.keys()];
        const order = scope.integers([...axes.slice(0, -2), ...axes.slice(-2).toReversed()]);
        return scope.add("Transpose", [inputs[0], order], float);
      }
      case "reshape":
        return this.reshape(inputs[0], shape);
      case "broadcast":
        return this.#broadcast(inputs[0], shape);
    }
  }

  #elementwise(fn: ElementwiseFunction, [first, ...others]: Value[]): Value {
    const operands = [fn === "select" ? this.#cast(first, Type.float32, Type.bool) : first, ...others];
    const result = this.scope.add(elementwiseOperations[fn], operands, float);
    return fn === "greater" || fn === "greaterEqual" ? this.#cast(result, Type.bool, Type.float32) : result;
  }

  #matmul({ shape, inputs }: Node): Value {
    const batch = shape.slice(0, -2);
    const operands = inputs.map((input) => this.#broadcast(this.valueOf(input), [...batch, ...input.shape.slice(-2)]));
    const axes = {
      leftSummed: [batch.length + 1],
      rightSummed: [batch.length],
      leftBatch: [...batch.keys()],
      rightBatch: [...batch.keys()],
    };
    return this.scope.add("XlaDotV2", operands, {
      LhsT: Type.float32,
      RhsT: Type.float32,
      preferred_element_type: Type.float32,
      dimension_numbers: { bytes: encode("DotAxes", axes) },
      precision_config: { bytes: encode("DotPrecision", { operands: [highestPrecision, highestPrecision] }) },
    });
  }

  /** `noiseBits` of graph/noise.ts for each element. Its inner scramble does not depend on the key. */
  #noiseBits(stream: number, shape: Shape): Value {
    const { scope } = this;
    const elements = Uint32Array.from({ length: sizeOf(shape) }, (_, index) => scramble(index + stream));
    const xor = (a: Value, b: Value): Value => scope.add("BitwiseXor", [a, b], { T: Type.uint32 });
    const fold = (bits: Value, shift: number): Value => xor(bits, this.#withUnsigned("RightShift", bits, shift));
    const key = scope.add("Bitcast", ["key"], { T: Type.int32, type: Type.uint32 });
    const once = this.#withUnsigned("Mul", fold(xor(scope.constant(elements, shape), key), 16), 0x7feb352d);
    return fold(this.#withUnsigned("Mul", fold(once, 15), 0x846ca68b), 16);
  }

  #uniform(bits: Value): Value {
    const [half, scale] = [0.5, 2 ** -23].map((value) => this.scope.constant(Float32Array.of(value), []));
    const whole = this.#cast(this.#withUnsigned("RightShift", bits, 9), Type.uint32, Type.float32);
    return this.#elementwise("mul", [this.#elementwise("add", [whole, half]), scale]);
  }

  #withUnsigned(op: OperationName, bits: Value, operand: number): Value {
    return this.scope.add(op, [bits, this.scope.constant(Uint32Array.of(operand), [])], { T: Type.uint32 });
  }

  #broadcast(value: Value, shape: Shape): Value {
    return this.scope.add("BroadcastTo", [value, this.scope.integers(shape)], float);
  }

  #cast(value: Value, from: Type, to: Type): Value {
    return this.scope.add("Cast", [value], { SrcT: from, DstT: to });
  }
}
