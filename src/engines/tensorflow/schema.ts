// The part of TensorFlow's SavedModel format that the engine writes. Only the field numbers must match TensorFlow's.
import protobuf from "protobufjs";

const { root } = protobuf.parse(`
  syntax = "proto2";
  message SavedModel { optional int64 schemaVersion = 1; repeated MetaGraph metaGraphs = 2; }
  message MetaGraph { optional MetaInfo info = 1; optional Graph graph = 2; }
  message MetaInfo { repeated string tags = 4; }
  message Graph { repeated Node nodes = 1; optional Library library = 2; optional Versions versions = 4; }
  message Versions { optional int32 producer = 1; }
  message Library { repeated Function functions = 1; }
  message Function {
    optional Signature signature = 1; repeated Node nodes = 3; map<string, string> results = 4;
    map<string, Attribute> attributes = 5; map<string, string> effects = 6;
  }
  message Signature {
    optional string name = 1; repeated Argument inputs = 2; repeated Argument outputs = 3;
    optional bool isStateful = 17; repeated string effects = 20;
  }
  message Argument { optional string name = 1; optional int32 type = 3; }
  message Node {
    optional string name = 1; optional string op = 2; repeated string inputs = 3; optional string device = 4;
    map<string, Attribute> attributes = 5;
  }
  message Attribute {
    optional List list = 1; optional bytes bytes = 2; optional int64 integer = 3; optional bool flag = 5;
    optional int32 type = 6; optional Shape shape = 7; optional Tensor tensor = 8; optional Named function = 10;
  }
  message List { repeated int32 types = 6; repeated Named functions = 9; }
  message Named { optional string name = 1; }
  message Shape { repeated Extent extents = 2; }
  message Extent { optional int64 size = 1; }
  message Tensor { optional int32 type = 1; optional Shape shape = 2; optional bytes content = 4; }

  message DotAxes {
    repeated int64 leftSummed = 1; repeated int64 rightSummed = 2;
    repeated int64 leftBatch = 3; repeated int64 rightBatch = 4;
  }
  message DotPrecision { repeated int32 operands = 1; }
`);

export const Type = { float32: 1, int32: 3, bool: 10, resource: 20, uint32: 22 } as const;
export type Type = (typeof Type)[keyof typeof Type];

export function encode(message: "SavedModel" | "DotAxes" | "DotPrecision", fields: object): Uint8Array {
  return root.lookupType(message).encode(fields).finish();
}
