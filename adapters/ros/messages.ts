export type RosVersion = 1 | 2;

/** `pkg/Type` is the spelling that both versions accept. */
export const types = {
  bool: "std_msgs/Bool",
  clock: "rosgraph_msgs/Clock",
  diagnostics: "diagnostic_msgs/DiagnosticArray",
  floats: "std_msgs/Float64MultiArray",
  gripperAction: "control_msgs/action/GripperCommand",
  gripperGoal: "control_msgs/GripperCommandActionGoal",
  image: "sensor_msgs/CompressedImage",
  imu: "sensor_msgs/Imu",
  jointState: "sensor_msgs/JointState",
  odometry: "nav_msgs/Odometry",
  parallelGripperAction: "control_msgs/action/ParallelGripperCommand",
  pose: "geometry_msgs/PoseStamped",
  scan: "sensor_msgs/LaserScan",
  string: "std_msgs/String",
  trajectory: "trajectory_msgs/JointTrajectory",
  twist: "geometry_msgs/Twist",
  twistStamped: "geometry_msgs/TwistStamped",
} as const;

export function portableType(type: string): string {
  return type.replace("/msg/", "/");
}

/** A message comes from the network, so any field may be missing or of another type. */
export function field(message: unknown, key: string | number): unknown {
  return typeof message === "object" && message !== null ? (message as Record<string, unknown>)[key] : undefined;
}

export function fieldAt(message: unknown, ...path: readonly (string | number)[]): unknown {
  return path.reduce(field, message);
}

/** A scan's ranges come as a typed array. */
export function listOf(value: unknown): readonly unknown[] {
  if (value instanceof Float32Array) return Array.from(value);
  return Array.isArray(value) ? value : [];
}

/** rosbridge sends NaN and infinities as null, which arithmetic would take for 0. */
export function numberOf(value: unknown): number {
  return Number.isFinite(value) ? (value as number) : NaN;
}

export function secondsOf(time: unknown): number {
  const whole = numberOf(field(time, "sec") ?? field(time, "secs"));
  return whole + 1e-9 * numberOf(field(time, "nanosec") ?? field(time, "nsecs") ?? 0);
}

export function stampOf(message: unknown): unknown {
  return field(field(message, "header"), "stamp");
}

export function versionOf(time: unknown): RosVersion | undefined {
  if (field(time, "secs") !== undefined) return 1;
  return field(time, "sec") === undefined ? undefined : 2;
}

/** A time or duration. ROS 2's bridge also takes ROS 1's spelling, so that serves where the version is unknown. */
export function timeMessage(seconds: number, version: RosVersion | undefined): object {
  const whole = Math.floor(seconds);
  const part = Math.min(Math.round((seconds - whole) * 1e9), 999_999_999);
  return version === 2 ? { sec: whole, nanosec: part } : { secs: whole, nsecs: part };
}

/** The turn about the vertical, in radians. */
export function headingOf(quaternion: unknown): number {
  const [w, x, y, z] = ["w", "x", "y", "z"].map((key) => numberOf(field(quaternion, key)));
  return Math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z);
}

/** `/arm/controller/commands` is in `/arm/controller`. */
export function parentOf(name: string): string {
  return name.slice(0, name.lastIndexOf("/"));
}

export function lastPartOf(name: string): string {
  return name.slice(name.lastIndexOf("/") + 1);
}
