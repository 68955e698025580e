import { commanders } from "./episode.js";

/** A ROS 2 message type, with the definitions of all that it uses. */
export interface MessageSchema {
  readonly name: string;
  readonly definition: string;
}

const headerDefinitions = {
  "std_msgs/Header": ["builtin_interfaces/Time stamp", "string frame_id"],
  "builtin_interfaces/Time": ["int32 sec", "uint32 nanosec"],
};

function schema(name: string, fields: string[], used: Record<string, string[]> = headerDefinitions): MessageSchema {
  const parts = Object.entries(used).flatMap(([type, lines]) => ["=".repeat(80), `MSG: ${type}`, ...lines]);
  return { name, definition: [...fields, ...parts, ""].join("\n") };
}

export const jointStateSchema = schema("sensor_msgs/msg/JointState", [
  "std_msgs/Header header",
  "string[] name",
  "float64[] position",
  "float64[] velocity",
  "float64[] effort",
]);

export const imageSchema = schema("sensor_msgs/msg/CompressedImage", [
  "std_msgs/Header header",
  "string format",
  "uint8[] data",
]);

export const arraySchema = schema("std_msgs/msg/Float64MultiArray", ["MultiArrayLayout layout", "float64[] data"], {
  "std_msgs/MultiArrayLayout": ["MultiArrayDimension[] dim", "uint32 data_offset"],
  "std_msgs/MultiArrayDimension": ["string label", "uint32 size", "uint32 stride"],
});

export const tickSchema = schema("reins_msgs/msg/Tick", [
  ...commanders.map((commander, index) => `uint8 ${commander.toUpperCase()}=${index}`),
  "std_msgs/Header header",
  "uint8 commander",
  "uint16[] engaged",
  "float64[] load",
  "float64[] temperature",
]);
