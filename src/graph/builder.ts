import { broadcastShape, elementwiseFunctions, literalOf, sameNumbers, sizeOf } from "./graph.js";
import type { ElementwiseFunction, Node, Operation, Reduction, Shape } from "./graph.js";

/** Makes nodes, simplifying as it goes. Asking twice for the same thing gives the same node. */
export class GraphBuilder {
  readonly #known = new Map<string, Node>();
  #count = 0;

  #node(operation: Operation, shape: Shape, ...inputs: Node[]): Node {
    const key = this.#key(operation, shape, inputs);
    let node = this.#known.get(key);
    if (!node) this.#known.set(key, (node = { ...operation, id: this.#count++, shape, inputs }));
    return node;
  }

  #key(operation: Operation, shape: Shape, inputs: readonly Node[]): string {
    if (operation.op !== "constant") return JSON.stringify([operation, shape, inputs.map((input) => input.id)]);
    return operation.values.length === 1 ? `literal ${operation.values[0]}` : `constant ${this.#count}`;
  }

  variable(name: string, shape: Shape): Node {
    return this.#node({ op: "variable", name }, shape);
  }

  literal(value: number): Node {
    return this.#node({ op: "constant", values: Float32Array.of(value) }, []);
  }

  constant(values: Float32Array, shape: Shape): Node {
    if (values.every((value) => value === values[0])) return this.broadcast(this.literal(values[0]), shape);
    return this.#node({ op: "constant", values }, shape);
  }

  noise(stream: number, shape: Shape): Node {
    return this.#node({ op: "noise", stream }, shape);
  }

  sample(stream: number, table: Node, count: Node, rows: number): Node {
    return this.#node({ op: "sample", stream }, [rows, table.shape[1]], table, count);
  }

  gather(table: Node, indices: Node): Node {
    const within = this.apply("min", this.apply("max", indices, 0), table.shape[0] - 1);
    return this.#node({ op: "sample", stream: undefined }, [indices.shape[0], table.shape[1]], table, within);
  }

  /** Computes on the inputs as they were before any broadcast, and broadcasts the result. */
  apply(fn: ElementwiseFunction, ...operands: (Node | number)[]): Node {
    const inputs = operands.map((operand) => (typeof operand === "number" ? this.literal(operand) : operand));
    const narrow = inputs.map((input) => (input.op === "broadcast" ? input.inputs[0] : input));
    const result =
      this.#simplified(fn, narrow) ?? this.#node({ op: "elementwise", fn }, commonShape(narrow), ...narrow);
    return this.broadcast(result, commonShape(inputs));
  }

  #simplified(fn: ElementwiseFunction, inputs: Node[]): Node | undefined {
    const literals = inputs.map(literalOf);
    if (literals.every((literal) => literal !== undefined)) {
      const evaluate: (...operands: number[]) => number = elementwiseFunctions[fn];
      return this.literal(evaluate(...literals));
    }
    const [a, b] = inputs;
    const [left, right] = literals;
    if (left !== undefined && ["add", "mul", "max", "min"].includes(fn)) return this.apply(fn, b, a);
    if ((fn === "add" || fn === "sub") && right === 0) return a;
    if (fn === "mul" && right === 1) return a;
    if (fn === "div" && right !== undefined && Number.isFinite(Math.fround(1 / right))) {
      return this.apply("mul", a, 1 / right);
    }
    return undefined;
  }

  reduce(fn: Reduction, input: Node, axis: number): Node {
    if (input.shape[axis] === 1) return input;
    return this.#node({ op: "reduce", fn, axis }, input.shape.with(axis, 1), input);
  }

  matmul(a: Node, b: Node): Node {
    const [rows, depth] = a.shape.slice(-2);
    const [otherDepth, columns] = b.shape.slice(-2);
    if (depth !== otherDepth || [a, b].some(({ shape }) => shape.length < 2 || shape.length > 3)) {
      throw new Error(`Cannot multiply matrices of shapes ${JSON.stringify([a.shape, b.shape])}`);
    }
    // Products with a vector are bound by memory, not arithmetic: as loops they fuse with their neighbours.
    if (depth === 1) return this.apply("mul", a, b);
    if (columns === 1) {
      const transposed = a.op === "transpose";
      const terms = transposed ? this.apply("mul", a.inputs[0], b) : this.apply("mul", a, this.transpose(b));
      const sums = this.reduce("add", terms, terms.shape.length - (transposed ? 2 : 1));
      return transposed ? this.transpose(sums) : sums;
    }
    const batch = broadcastShape([a.shape.slice(0, -2), b.shape.slice(0, -2)]);
    return this.#node({ op: "matmul" }, [...batch, rows, columns], a, b);
  }

  concat(inputs: readonly Node[], axis: number): Node {
    if (inputs.length === 1) return inputs[0];
    const extent = inputs.reduce((sum, input) => sum + input.shape[axis], 0);
    return this.#node({ op: "concat", axis }, inputs[0].shape.with(axis, extent), ...inputs);
  }

  slice(input: Node, axis: number, start: number, extent: number): Node {
    if (extent === input.shape[axis]) return input;
    const [first, second] = input.inputs;
    if (input.op === "slice" && input.axis === axis) return this.slice(first, axis, input.start + start, extent);
    // Only the wanted columns are computed: the actor needs a critic's gradient for the action, not the observation.
    if (input.op === "reshape" && axis === input.shape.length - 1 && first.shape.at(-1) === input.shape[axis]) {
      return this.reshape(this.slice(first, first.shape.length - 1, start, extent), input.shape.with(axis, extent));
    }
    if (input.op === "reduce") return this.reduce(input.fn, this.slice(first, axis, start, extent), input.axis);
    if (input.op === "matmul" && axis === input.shape.length - 1) {
      return this.matmul(first, this.slice(second, second.shape.length - 1, start, extent));
    }
    return this.#node({ op: "slice", axis, start }, input.shape.with(axis, extent), input);
  }

  transpose(input: Node): Node {
    if (input.op === "transpose") return input.inputs[0];
    const [rows, columns] = input.shape.slice(-2);
    const shape = [...input.shape.slice(0, -2), columns, rows];
    return rows === 1 || columns === 1 ? this.reshape(input, shape) : this.#node({ op: "transpose" }, shape, input);
  }

  reshape(input: Node, shape: Shape): Node {
    if (sameNumbers(input.shape, shape)) return input;
    if (input.op === "reshape") return this.reshape(input.inputs[0], shape);
    const source = input.op === "broadcast" ? input.inputs[0] : input;
    if (source.shape.length === 0) return this.broadcast(source, shape);
    return this.#node({ op: "reshape" }, shape, input);
  }

  broadcast(input: Node, shape: Shape): Node {
    if (sameNumbers(input.shape, shape)) return input;
    if (input.op === "broadcast") return this.broadcast(input.inputs[0], shape);
    if (input.shape.length > 0 && sizeOf(input.shape) === sizeOf(shape)) return this.reshape(input, shape);
    return this.#node({ op: "broadcast" }, shape, input);
  }
}

function commonShape(nodes: readonly Node[]): Shape {
  return broadcastShape(nodes.map((node) => node.shape));
}
