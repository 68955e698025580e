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
message Node {
  repeated string inputs = 1; repeated string outputs = 2; string opType = 4; repeated Attribute attributes = 5;
  string domain = 7;
}
message Attribute {
  string name = 1; optional float real = 2; optional int64 integer = 3; optional string text = 4; Tensor tensor = 5;
  repeated float reals = 7; repeated int64 integers = 8; int32 type = 20;
}
message Tensor {
  repeated int64 dims = 1; int32 dataType = 2; repeated float floats = 4; repeated int32 int32s = 5;
  repeated int64 int64s = 7; string name = 8; bytes rawData = 9; repeated double doubles = 10;
  repeated Entry external = 13; int32 location = 14;
}
message Port { string name = 1; Type type = 2; }
message Type { TensorType tensor = 1; }
message TensorType { int32 elementType = 1; Shape shape = 2; }
message Shape { repeated Dimension dims = 1; }
message Dimension { oneof size { int64 value = 1; string name = 2; } }`;

export const dataTypes = { float32: 1, int32: 6, int64: 7, float64: 11 };
export const integerAttributeType = 2;
export const integersAttributeType = 7;

interface Entry {
  key: string;
  value: string;
}

/** Its values are in `rawData`, in the list of their type, or in the file that `external` names if `location` is 1. */
export interface OnnxTensor {
  name: string;
  dims: number[];
  dataType: number;
  rawData?: Uint8Array;
  floats?: number[];
  doubles?: number[];
  int32s?: number[];
  int64s?: number[];
  external?: Entry[];
  location?: number;
}

export interface OnnxAttribute {
  name: string;
  type?: number;
  real?: number;
  integer?: number;
  text?: string;
  tensor?: OnnxTensor;
  reals?: number[];
  integers?: number[];
}

export interface OnnxNode {
  opType: string;
  inputs: string[];
  outputs: string[];
  attributes?: OnnxAttribute[];
  domain?: string;
}

export interface OnnxGraph {
  nodes: OnnxNode[];
  initializers: OnnxTensor[];
}

export interface OnnxPort {
  name: string;
  type?: { tensor?: { elementType?: number; shape?: { dims: { value?: number }[] } } };
}

export interface OnnxModel {
  graph?: OnnxGraph;
  metadata: Entry[];
}

export interface DecodedModel extends OnnxModel {
  graph?: OnnxGraph & { inputs: OnnxPort[]; outputs: OnnxPort[] };
  opsets: { domain?: string; version?: number }[];
}

const modelType = (protobuf.parse(schema).root.resolveAll() as protobuf.Root).lookupType("Model");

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

const lengthDelimited = 2;
/** Two bytes of a file can decode to an object of hundreds. */
const mostFields = 200_000;
/** A list's bytes are cheaper, and weights may be in one: this many count as a field. */
const bytesPerField: Readonly<Record<string, number>> = { float: 256, double: 256, int32: 8, int64: 8 };

function countFields(type: protobuf.Type, bytes: Uint8Array): number {
  const reader = protobuf.Reader.create(bytes);
  let count = 0;
  while (reader.pos < reader.len && count++ <= mostFields) {
    const tag = reader.uint32();
    if (tag >>> 3 === 0) throw new Error("no field has the number 0");
    const field = type.fieldsById[tag >>> 3];
    if (!field || (tag & 7) !== lengthDelimited) reader.skipType(tag & 7);
    else if (field.resolvedType) count += countFields(field.resolvedType as protobuf.Type, reader.bytes());
    else count += reader.bytes().length / (bytesPerField[field.type] ?? Infinity);
  }
  return count;
}

export function decodeModel(bytes: Uint8Array): DecodedModel {
  try {
    if (countFields(modelType, bytes) <= mostFields) {
      return modelType.toObject(modelType.decode(bytes), { longs: Number, arrays: true }) as DecodedModel;
    }
  } catch (cause) {
    // The decoder's own message speaks only of offsets and wire types.
    throw new Error("it is cut short or damaged, or is not an ONNX model", { cause });
  }
  throw new Error(`it has more than ${mostFields} fields besides its weights`);
}
