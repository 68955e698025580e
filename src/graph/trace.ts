import * as tf from "@tensorflow/tfjs-core";
import { deriveSeed } from "../core/random.js";
import { GraphBuilder } from "./builder.js";
import "./gradients.js";
import { sameNumbers } from "./graph.js";
import type { Graph, Node, Program, Shape } from "./graph.js";
import { lowerings } from "./lowering.js";
import type { KernelAttributes } from "./lowering.js";
import type { State, Step, Variable } from "./state.js";

const backendName = "reins-recorder";
const comparisons = new Set(["Greater", "GreaterEqual", "Less", "LessEqual"]);

/** A backend that computes nothing: a tensor's data is the graph node that would produce it. */
class RecordingBackend extends tf.KernelBackend {
  builder = new GraphBuilder();

  override write(values: tf.backend_util.BackendValues, shape: number[]): object {
    const random = tf.engine().state.scopeStack.find(({ name }) => /^(rand|truncatedNormal|dropout)/.test(name));
    if (random) {
      throw new Error(
        `tf.${random.name} would be drawn once and frozen into the graph. Use the state's noise instead.`,
      );
    }
    return { node: this.builder.constant(Float32Array.from(values as ArrayLike<number>), shape) };
  }

  override readSync(): never {
    throw new Error("A tensor has no value while it is being traced. Write it to a variable and read that later.");
  }

  override read(): never {
    return this.readSync();
  }

  override disposeData(): boolean {
    return true;
  }

  override numDataIds(): number {
    return 0;
  }

  override incRef(): void {}

  override dispose(): void {}
}

const backend = new RecordingBackend();
tf.registerBackend(backendName, () => backend, -1);

function nodeOf(tensor: tf.TensorInfo): Node {
  return (tensor.dataId as { node: Node }).node;
}

function infoOf(node: Node, dtype: tf.DataType = "float32"): tf.TensorInfo {
  return { dataId: { node }, shape: [...node.shape], dtype };
}

for (const [kernelName, lower] of Object.entries(lowerings)) {
  tf.registerKernel({
    kernelName,
    backendName,
    kernelFunc: ({ inputs, attrs }) => {
      const tensors = Object.values(inputs) as tf.TensorInfo[];
      const attributes = attrs as unknown as KernelAttributes;
      const inputType = kernelName === "Select" ? tensors[1].dtype : tensors[0]?.dtype;
      const dtype = comparisons.has(kernelName) ? "bool" : ((attributes?.dtype as tf.DataType) ?? inputType);
      const result = lower(backend.builder, tensors.map(nodeOf), attributes);
      return Array.isArray(result) ? result.map((node) => infoOf(node, dtype)) : infoOf(result, dtype);
    },
  });
}

/** The stream of the `index`th draw in a graph. */
export function noiseStream(graphName: string, index: number): number {
  return deriveSeed(0, graphName, index);
}

function record(name: string, step: Step, variables: Map<string, Variable>): Graph {
  const builder = (backend.builder = new GraphBuilder());
  const written = new Map<string, Node>();
  let draws = 0;
  const tensorOf = (node: Node): tf.Tensor => tf.engine().makeTensorFromTensorInfo(infoOf(node), backend);
  const declare = (variable: Variable, shape: Shape): void => {
    const expected = (variables.get(variable.name) ?? variable).shape;
    if (!sameNumbers(expected, shape)) {
      throw new Error(`Variable "${variable.name}" has shape [${expected.join(", ")}], not [${shape.join(", ")}]`);
    }
    variables.set(variable.name, variable);
  };
  const state: State = {
    read(variable) {
      declare(variable, variable.shape);
      return tensorOf(written.get(variable.name) ?? builder.variable(variable.name, variable.shape));
    },
    write(variable, value) {
      declare(variable, value.shape);
      written.set(variable.name, nodeOf(value));
    },
    uniform: (shape) => tensorOf(builder.noise(noiseStream(name, draws++), shape)),
    sampleRows: (table, count, rows) =>
      tensorOf(builder.sample(noiseStream(name, draws++), nodeOf(table), nodeOf(count), rows)),
    gatherRows: (table, indices) => tensorOf(builder.gather(nodeOf(table), nodeOf(indices))),
  };
  tf.tidy(() => step(state));
  return written;
}

/** Runs each step once, on shapes alone, and returns what it would compute as a static graph. */
export function trace(steps: Readonly<Record<string, Step>>): Program & { declared: readonly Variable[] } {
  // The caller's own TensorFlow.js backend, if any, is put back. For a ready backend the switch happens at once.
  const previous = tf.getBackend() as string | undefined;
  void tf.setBackend(backendName);
  try {
    const variables = new Map<string, Variable>();
    const graphs = new Map(Object.entries(steps).map(([name, step]) => [name, record(name, step, variables)]));
    const declared = [...variables.values()];
    return { graphs, declared, variables: new Map(declared.map(({ name, shape }) => [name, shape])) };
  } finally {
    if (previous) void tf.setBackend(previous);
    else tf.engine().backendName = null as unknown as string;
  }
}
