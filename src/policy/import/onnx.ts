// A feed-forward ONNX model that another tool exported.
import { dirname, isAbsolute, join, normalize } from "node:path";
import { readInput } from "../../config/files.js";
import { sizeOf } from "../../graph/graph.js";
import { mostPolicyBytes } from "../load.js";
import { runnableNodes, tensorsOf } from "../onnx-read.js";
import { dataTypes, decodeModel, type DecodedModel, type OnnxPort, type OnnxTensor } from "../onnx-schema.js";
import { showShape, typeName } from "../onnx-values.js";
import { ForeignNetwork } from "./foreign.js";

/** Before this version, operators broadcast by other rules. */
const leastOpset = 9;

function decode(bytes: Buffer): Required<DecodedModel> {
  const model = decodeModel(bytes);
  if (model.graph && model.opsets.length > 0) return { ...model, graph: model.graph };
  throw new Error("it is neither a Stable-Baselines3 zip nor a whole ONNX model");
}

/** PyTorch's exporter keeps the weights in a second file, beside the model. */
function readExternalData(tensors: readonly OnnxTensor[], path: string): void {
  const files = new Map<string, Buffer>();
  let total = 0;
  for (const tensor of tensors) {
    const { location, offset = 0, length } = Object.fromEntries(tensor.external?.map((it) => [it.key, it.value]) ?? []);
    if (tensor.location !== 1 || location === undefined) continue;
    if (isAbsolute(location) || normalize(location).startsWith("..")) {
      throw new Error(`its weights are in "${location}", outside its folder`);
    }
    const file = join(dirname(path), location);
    if (!files.has(file)) files.set(file, readInput(file, mostPolicyBytes));
    tensor.rawData = files.get(file)!.subarray(Number(offset), Number(offset) + Number(length ?? Infinity));
    if ((total += tensor.rawData.length) > mostPolicyBytes)
      throw new Error(`its weights exceed ${mostPolicyBytes} bytes`);
  }
}

function listed(ports: readonly OnnxPort[]): string {
  return ports.map(({ name }) => `"${name}"`).join(", ") || "none";
}

export function readOnnx(bytes: Buffer, path: string): ForeignNetwork {
  const { graph, opsets } = decode(bytes);
  const opset = opsets.find(({ domain }) => !domain || domain === "ai.onnx")?.version ?? 0;
  if (opset < leastOpset) throw new Error(`its opset is ${opset}. Export it with opset ${leastOpset} or later`);

  const named = graph.outputs.filter(({ name }) => /^(mu|(continuous_)?actions?)$/.test(name));
  const outputs = named.length === 1 ? named : graph.outputs;
  // Operators come first, since an LSTM is the better reason to give for its extra inputs.
  runnableNodes(
    graph.nodes,
    outputs.map(({ name }) => name),
  );
  if (outputs.length !== 1) throw new Error(`expected one output, or one named "actions", found ${listed(outputs)}`);

  const constants = new Set(graph.initializers.map(({ name }) => name));
  const inputs = graph.inputs.filter(({ name }) => !constants.has(name));
  if (inputs.length !== 1) throw new Error(`expected one input, the observation, found ${listed(inputs)}`);
  const { elementType = 0, shape } = inputs[0].type?.tensor ?? {};
  if (elementType !== dataTypes.float32 && elementType !== dataTypes.float64) {
    throw new Error(`its input holds ${typeName(elementType)}, and Reins runs float32`);
  }
  const written = shape?.dims.map(({ value = 0 }) => value) ?? [];
  // The batch may have been fixed at the number of environments in training.
  const dims = written.map((extent, axis) => (axis === 0 && written.length > 1 ? 1 : extent));
  if (!(sizeOf(dims) > 0 && sizeOf(dims) === dims.at(-1))) {
    throw new Error(`expected an input of the shape [batch, n], found ${showShape(written)}`);
  }
  readExternalData(tensorsOf(graph), path);
  return new ForeignNetwork(graph, inputs[0].name, dims, outputs[0].name);
}
