// The first step of planning: views become strides, and every other node becomes a job that fills an array.
import { literalOf, sameNumbers, sizeOf } from "./graph.js";
import type { ElementwiseFunction, Graph, Node, Reduction, Shape } from "./graph.js";
import { contiguous, sameLayout } from "./kernels.js";
import type { Layout, Place } from "./kernels.js";

/** An array, and the jobs that fill it: none for a variable or a constant, several for a concatenation. */
export interface Source {
  readonly place: Place;
  readonly jobs: Job[];
}

export interface Access extends Layout {
  readonly source: Source;
}

export type Expression =
  | { kind: "load"; access: Access }
  | { kind: "literal"; value: number }
  | { kind: "noise"; stream: number }
  | { kind: "apply"; fn: ElementwiseFunction; operands: Expression[] };

type Work =
  | { kind: "loop"; expression: Expression; reduce?: { fn: Reduction; axis: number } }
  | { kind: "matmul" }
  | { kind: "sample"; stream: number | undefined };

/** `reads` and `out` are laid out over `shape`, as in the kernel that the job becomes part of. */
export type Job = Work & { readonly shape: Shape; readonly reads: readonly Access[]; readonly out: Access };

export interface PlanOptions {
  /** Whether the engine can multiply by a transposed right operand. If not, it is copied first. */
  readonly transposedRightOperand: boolean;
}

function loadsOf(expression: Expression): Access[] {
  if (expression.kind === "load") return [expression.access];
  return expression.kind === "apply" ? expression.operands.flatMap(loadsOf) : [];
}

function withStrides(access: Access, ...strides: number[]): Access {
  return { ...access, strides };
}

/** An access of shape `from`, broadcast to `to`. */
function stretch(access: Access, from: Shape, to: Shape): Access {
  const lead = to.length - from.length;
  return { ...access, strides: to.map((_, axis) => (from[axis - lead] > 1 ? access.strides[axis - lead] : 0)) };
}

function reshaped(access: Access, from: Shape, to: Shape): Access | undefined {
  if (sameLayout(access, { ...contiguous(from), offset: access.offset }, from)) {
    return { ...access, strides: contiguous(to).strides };
  }
  const isWide = (extent: number): boolean => extent > 1;
  if (!sameNumbers(from.filter(isWide), to.filter(isWide))) return undefined;
  const strides = access.strides.filter((_, axis) => isWide(from[axis]));
  return { ...access, strides: to.map((extent) => (isWide(extent) ? strides.shift()! : 0)) };
}

class JobList {
  /** Producers come before their consumers. */
  readonly jobs: Job[] = [];
  readonly #accesses = new Map<Node, Access>();

  constructor(readonly options: PlanOptions) {}

  /** A job's own array holding the node's value, never a view, a variable or a constant. */
  computed(node: Node): Access {
    const access = this.#access(node);
    const { place } = access.source;
    const whole = place.kind === "temporary" && sizeOf(place.shape) === sizeOf(node.shape);
    return whole && sameLayout(access, contiguous(node.shape), node.shape) ? access : this.#copy(node);
  }

  #access(node: Node): Access {
    if (!this.#accesses.has(node)) this.#accesses.set(node, this.#resolve(node));
    return this.#accesses.get(node)!;
  }

  #resolve(node: Node): Access {
    const { shape, inputs } = node;
    const [input] = inputs;
    switch (node.op) {
      case "variable":
        return this.#array(shape, { kind: "variable", name: node.name });
      case "constant":
        return this.#array(shape, { kind: "constant", values: node.values });
      case "broadcast":
        return stretch(this.#access(input), input.shape, shape);
      case "reshape":
        return reshaped(this.#access(input), input.shape, shape) ?? reshaped(this.#copy(input), input.shape, shape)!;
      case "slice": {
        const access = this.#access(input);
        return { ...access, offset: access.offset + node.start * access.strides[node.axis] };
      }
      case "transpose": {
        const access = this.#access(input);
        return withStrides(access, ...access.strides.slice(0, -2), ...access.strides.slice(-2).reverse());
      }
      case "noise":
        return this.#loop(shape, { kind: "noise", stream: node.stream });
      case "elementwise":
        return this.#loop(shape, this.#applied(node.fn, inputs, shape));
      case "reduce": {
        const out = this.#array(shape);
        const reduce = { fn: node.fn, axis: node.axis };
        this.#loop(input.shape, this.#operand(input, input.shape), stretch(out, shape, input.shape), reduce);
        return out;
      }
      case "concat": {
        const out = this.#array(shape);
        let offset = 0;
        for (const part of inputs) {
          this.#loop(part.shape, this.#operand(part, part.shape), { ...out, offset });
          offset += part.shape[node.axis] * out.strides[node.axis];
        }
        return out;
      }
      case "matmul":
        return this.#matmul(node);
      case "sample": {
        const table = this.#matrix(input, false);
        const given = this.#access(inputs[1]);
        const picks = withStrides(given, node.stream === undefined ? given.strides[0] : 0, 0, 0);
        const out = this.#array(shape);
        const reads = [withStrides(table, 0, 1, table.strides[1]), picks];
        const space = [...shape, input.shape[0]];
        this.#add({ kind: "sample", stream: node.stream, shape: space, reads, out: withStrides(out, shape[1], 1, 0) });
        return out;
      }
    }
  }

  #matmul(node: Node): Access {
    const [rows, columns] = node.shape.slice(-2);
    const a = this.#matrix(node.inputs[0], true);
    const b = this.#matrix(node.inputs[1], this.options.transposedRightOperand);
    const out = this.#array(node.shape);
    this.#add({
      kind: "matmul",
      shape: [node.shape.at(-3) ?? 1, rows, columns, node.inputs[0].shape.at(-1)!],
      reads: [
        withStrides(a, a.strides[0], a.strides[1], 0, a.strides[2]),
        withStrides(b, b.strides[0], 0, b.strides[2], b.strides[1]),
      ],
      out: withStrides(out, rows * columns, columns, 1, 0),
    });
    return out;
  }

  /** [batch, rows, columns] strides as a BLAS wants them: rows, or columns, each in one piece and not overlapping. */
  #matrix(node: Node, mayBeTransposed: boolean): Access {
    const [rows, columns] = node.shape.slice(-2);
    const access = this.#access(node);
    const [down, across] = access.strides.slice(-2);
    const fits = (across === 1 && down >= columns) || (mayBeTransposed && down === 1 && across >= rows);
    const matrix = fits ? access : this.#copy(node);
    return withStrides(matrix, node.shape.at(-3)! > 1 ? matrix.strides[0] : 0, ...matrix.strides.slice(-2));
  }

  /** Arithmetic on single numbers, such as a step size, is repeated in each loop that uses it: it costs no kernel. */
  #operand(node: Node, shape: Shape): Expression {
    const isView = node.op === "broadcast" || node.op === "reshape";
    if (isView && sizeOf(node.inputs[0].shape) === 1) return this.#operand(node.inputs[0], shape);
    const value = literalOf(node);
    if (value !== undefined) return { kind: "literal", value };
    if (node.op === "elementwise" && sizeOf(node.shape) === 1) return this.#applied(node.fn, node.inputs, shape);
    return { kind: "load", access: stretch(this.#access(node), node.shape, shape) };
  }

  #applied(fn: ElementwiseFunction, inputs: readonly Node[], shape: Shape): Expression {
    return { kind: "apply", fn, operands: inputs.map((input) => this.#operand(input, shape)) };
  }

  #copy(node: Node): Access {
    return this.#loop(node.shape, this.#operand(node, node.shape));
  }

  #array(shape: Shape, place: Place = { kind: "temporary", shape }): Access {
    return { source: { place, jobs: [] }, ...contiguous(shape) };
  }

  #loop(
    shape: Shape,
    expression: Expression,
    out = this.#array(shape),
    reduce?: { fn: Reduction; axis: number },
  ): Access {
    this.#add({ kind: "loop", shape, expression, reduce, reads: loadsOf(expression), out });
    return out;
  }

  #add(job: Job): void {
    job.out.source.jobs.push(job);
    this.jobs.push(job);
  }
}

/** The jobs that compute a graph, and the array that ends up holding each variable's new value. */
export function listJobs(graph: Graph, options: PlanOptions): { jobs: Job[]; results: Map<string, Source> } {
  const list = new JobList(options);
  const results = new Map([...graph].map(([name, node]) => [name, list.computed(node).source]));
  return { jobs: list.jobs, results };
}
