// The part of ONNX's message definitions that a policy uses. Field numbers are ONNX's.
import protobuf from "protobufjs";

const schema = `syntax = "proto3";
message Model {
  int64 irVersion = 1; string producerName = 2; Graph graph = 7; repeated Opset opsets = 8; repeated Entry metadata = 14;
}
message Opset { string domain = 1; int64 version = 2; }
message Entry { string key = 1; string value = 2; }
message Graph {
  repeated Node nodes = 1; string name = 2; repeated Tensor initializers = 5;
  repeated Port inputs = 11; repeated Port outputs = 12;
}
message Node { repeated string inputs = 1; repeated string outputs = 2; string opType = 4; }
message Tensor { repeated int64 dims = 1; int32 dataType = 2; string name = 8; bytes rawData = 9; }
message Port { string name = 1; Type type = 2; }
message Type { TensorType tensor = 1; }
message TensorType { int32 elementType = 1; Shape shape = 2; }
message Shape { repeated Dimension dims = 1; }
message Dimension { oneof size { int64 value = 1; string name = 2; } }`;

export const dataTypes = { float32: 1, int64: 7 };

export interface OnnxTensor {
  name: string;
  dims: number[];
  dataType: number;
  rawData: Uint8Array;
}

export interface OnnxGraph {
  nodes: { opType: string; inputs: string[]; outputs: string[] }[];
  initializers: OnnxTensor[];
}

export interface OnnxModel {
  graph?: OnnxGraph;
  metadata: { key: string; value: string }[];
}

const modelType = protobuf.parse(schema).root.lookupType("Model");

/** A model from `observation` [batch, n] to `action` [batch, m]. */
export function encodeModel({ graph, metadata }: OnnxModel, observationSize: number, actionSize: number): Uint8Array {
  const port = (name: string, size: number): object => ({
    name,
    type: { tensor: { elementType: dataTypes.float32, shape: { dims: [{ name: "batch" }, { value: size }] } } },
  });
  const ports = { inputs: [port("observation", observationSize)], outputs: [port("action", actionSize)] };
  const versions = { irVersion: 8, opsets: [{ version: 17 }], producerName: "reins" };
  return modelType.encode({ ...versions, graph: { ...graph, ...ports, name: "policy" }, metadata }).finish();
}

export function decodeModel(bytes: Uint8Array): OnnxModel {
  return modelType.toObject(modelType.decode(bytes), { longs: Number, arrays: true, defaults: true }) as OnnxModel;
}
