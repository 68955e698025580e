import type { JointMode, Range } from "../../core/limits.js";

export type Vector = readonly [x: number, y: number, z: number];
export type Quaternion = readonly [w: number, x: number, y: number, z: number];

/** What Reins needs of an MJCF or URDF file, in radians and metres. Meshes and masses stay with the simulator. */
export interface RobotModel {
  readonly name: string;
  /** A parent comes before its children. */
  readonly bodies: readonly Body[];
  /** In the order of their bodies, so from the base outwards. A fixed joint is not listed. */
  readonly joints: readonly ModelJoint[];
  readonly sites: readonly Site[];
  /** One around each collision shape of a body. */
  readonly capsules: readonly Capsule[];
  /** Pairs of bodies, by name, that the file says may overlap. */
  readonly overlapping: readonly (readonly [string, string])[];
}

export interface Body {
  readonly name: string;
  /** If not, `name` is made up and serves only in messages. */
  readonly isNamed: boolean;
  /** Index into `bodies`; -1 for the world. */
  readonly parent: number;
  readonly position: Vector;
  readonly orientation: Quaternion;
}

export interface ModelJoint {
  readonly name: string;
  /** "file:line", for messages. */
  readonly where: string;
  readonly type: "hinge" | "slide" | "ball" | "free";
  readonly body: number;
  /** A unit vector through `anchor`, both in the body's frame. */
  readonly axis: Vector;
  readonly anchor: Vector;
  /** The joint's value in the pose in which the file draws it. */
  readonly reference: number;
  /** Its values in the MJCF keyframe in which the robot stands ready. A free joint has seven. */
  readonly ready: readonly number[] | null;
  /** The hard stops. Null where the file gives none. */
  readonly range: Range | null;
  /** Whether it turns without end, as a wheel does. A joint whose range was only left out does not. */
  readonly endless: boolean;
  /** URDF's `safety_controller` limits. */
  readonly softRange: Range | null;
  /** Greatest speed and effort, as the file has them: a placeholder such as 0 or 10 is passed on. */
  readonly velocity: number | null;
  readonly effort: number | null;
  /** Set where this joint is `multiplier` times another plus `offset`, and so takes no command of its own. */
  readonly mimic: { readonly joint: string; readonly multiplier: number; readonly offset: number } | null;
  /** The MJCF actuator on this joint. Always null from a URDF. */
  readonly actuator: Actuator | null;
}

export interface Actuator {
  /** Its place among all of the file's actuators. */
  readonly index: number;
  readonly mode: JointMode;
  /** The actuator's control for a command of 1 in the joint's own units. */
  readonly controlPerUnit: number;
  /** The effort at the joint for a unit of the actuator's force. */
  readonly gear: number;
  /** The commands it accepts, in the joint's own units. */
  readonly commandRange: Range | null;
}

/** A named point on a body. */
export interface Site {
  readonly name: string;
  /** Index into `bodies`; -1 for the world. */
  readonly body: number;
  readonly position: Vector;
}

/** All points within `radius` of a segment, in the frame of `body`. */
export interface Capsule {
  readonly body: number;
  readonly from: Vector;
  readonly to: Vector;
  readonly radius: number;
}

/** A model as MJCF that refers to no other file, so that it can be stored and opened anywhere. */
export interface ModelFile {
  /** The file's name, without folders. */
  readonly name: string;
  readonly xml: string;
}
