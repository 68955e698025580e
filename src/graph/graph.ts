export type Shape = readonly number[];

/** What each elementwise function means. Every value is float32, and a truth value is 1 or 0. */
export const elementwiseFunctions = {
  neg: (x: number): number => -x,
  abs: Math.abs,
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  tanh: Math.tanh,
  cos: Math.cos,
  add: (a: number, b: number): number => a + b,
  sub: (a: number, b: number): number => a - b,
  mul: (a: number, b: number): number => a * b,
  div: (a: number, b: number): number => a / b,
  max: Math.max,
  min: Math.min,
  greater: (a: number, b: number): number => Number(a > b),
  greaterEqual: (a: number, b: number): number => Number(a >= b),
  select: (condition: number, a: number, b: number): number => (condition === 0 ? b : a),
} satisfies Record<string, (...operands: number[]) => number>;

export type ElementwiseFunction = keyof typeof elementwiseFunctions;
export type Reduction = "add" | "max";

/** The value that leaves a reduction unchanged. */
export const reductionIdentity: Record<Reduction, number> = { add: 0, max: -Infinity };

export type Operation =
  /** The variable as it stood when the graph began. */
  | { op: "variable"; name: string }
  | { op: "constant"; values: Float32Array }
  /** Uniform between 0 and 1; see noise.ts. */
  | { op: "noise"; stream: number }
  /**
   * Rows of the table `inputs[0]`. With a stream, they are drawn with replacement from its first `inputs[1]` rows; see
   * noise.ts. With none, `inputs[1]` is a column of their indices, which are rounded down.
   */
  | { op: "sample"; stream: number | undefined }
  /** Inputs broadcast as in NumPy. */
  | { op: "elementwise"; fn: ElementwiseFunction }
  /** The axis stays, with size 1. */
  | { op: "reduce"; fn: Reduction; axis: number }
  /** Inputs have rank 2 or 3; a leading axis broadcasts. */
  | { op: "matmul" }
  | { op: "concat"; axis: number }
  | { op: "slice"; axis: number; start: number }
  /** Swaps the last two axes. */
  | { op: "transpose" }
  | { op: "reshape" }
  | { op: "broadcast" };

/** A node's id is above those of its inputs. */
export type Node = Operation & { readonly id: number; readonly shape: Shape; readonly inputs: readonly Node[] };

/** The new value of each variable that a run changes. Inputs and outputs are variables too. */
export type Graph = ReadonlyMap<string, Node>;

/** Graphs over one shared set of variables. */
export interface Program {
  readonly variables: ReadonlyMap<string, Shape>;
  readonly graphs: ReadonlyMap<string, Graph>;
}

export function sizeOf(shape: Shape): number {
  return shape.reduce((size, extent) => size * extent, 1);
}

export function sameNumbers(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((value, index) => value === b[index]);
}

export function broadcastShape(shapes: readonly Shape[]): Shape {
  const rank = Math.max(...shapes.map((shape) => shape.length));
  return Array.from({ length: rank }, (_, axis) => {
    const extents = shapes.map((shape) => shape.at(axis - rank) ?? 1);
    const extent = Math.max(...extents);
    if (extents.every((other) => other === 1 || other === extent)) return extent;
    throw new Error(`Shapes ${JSON.stringify(shapes)} do not broadcast together`);
  });
}

/** The number that a node is, if it is a constant with one element. */
export function literalOf(node: Node): number | undefined {
  return node.op === "constant" && node.values.length === 1 ? node.values[0] : undefined;
}

/** Every node that a graph needs, inputs first. */
export function nodesOf(graph: Graph): Node[] {
  const found = new Set(graph.values());
  for (const node of found) for (const input of node.inputs) found.add(input);
  return [...found].sort((a, b) => a.id - b.id);
}
