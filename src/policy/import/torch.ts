// The tensors of a state dictionary that `torch.save` wrote: a zip of one pickle and a file for each tensor's storage.
import { sameNumbers, sizeOf } from "../../graph/graph.js";
import { contiguous } from "../../graph/kernels.js";
import { dataTypes, type OnnxTensor } from "../onnx-schema.js";
import { PythonObject, readPickle } from "./pickle.js";
import { openZip } from "./zip.js";

const floatBytes = Float32Array.BYTES_PER_ELEMENT;

/** Reads those whose names start with `prefix`. */
export async function readTorchTensors(bytes: Buffer, prefix: string): Promise<Map<string, OnnxTensor>> {
  const zip = await openZip(bytes);
  const folder = zip.names[0]?.split("/")[0];
  const pickled = readPickle(await zip.read(`${folder}/data.pkl`));
  const entries = pickled instanceof PythonObject ? pickled.items : pickled;
  if (!(entries instanceof Map)) throw new Error("its weights are not a dictionary of tensors");

  const tensors = new Map<string, OnnxTensor>();
  for (const [name, tensor] of entries as Map<unknown, unknown>) {
    if (typeof name !== "string" || !name.startsWith(prefix)) continue;
    if (!(tensor instanceof PythonObject) || tensor.name !== "torch._utils._rebuild_tensor_v2") {
      throw new Error(`"${name}" is ${tensor instanceof PythonObject ? tensor.name : "a value"}, not a tensor`);
    }
    const [[, type, key], offset, dims, strides] = tensor.args as [
      [string, PythonObject, string],
      number,
      number[],
      number[],
    ];
    if (type.name !== "torch.FloatStorage") throw new Error(`"${name}" is a ${type.name}, and Reins runs float32`);
    const matters = (_: number, axis: number): boolean => dims[axis] > 1;
    if (!sameNumbers(strides.filter(matters), contiguous(dims).strides.filter(matters))) {
      throw new Error(`"${name}" is not stored row by row`);
    }
    const storage = await zip.read(`${folder}/data/${key}`);
    const rawData = storage.subarray(offset * floatBytes, (offset + sizeOf(dims)) * floatBytes);
    tensors.set(name, { name, dims, dataType: dataTypes.float32, rawData });
  }
  return tensors;
}
