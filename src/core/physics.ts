import type { Frame } from "./environment.js";

/** An MJCF model that needs no file system. */
export interface PhysicsModel {
  readonly xml: string;
}

export interface PhysicsJoint {
  readonly name: string;
  readonly type: "free" | "ball" | "slide" | "hinge";
  /** Where its values begin in a row of `positions` (qpos). */
  readonly positionIndex: number;
  /** Where its values begin in a row of `velocities` (qvel) or `jointForces`. */
  readonly velocityIndex: number;
  readonly range: readonly [number, number] | null;
}

export interface PhysicsActuator {
  readonly name: string;
  /** Null if it drives something else, such as a tendon. */
  readonly joint: string | null;
  readonly controlRange: readonly [number, number] | null;
}

export interface PhysicsSensor {
  readonly name: string;
  /** Where its values begin in a row of `sensors`. */
  readonly index: number;
  readonly size: number;
}

export interface PhysicsSpec {
  readonly copies: number;
  readonly timestepSeconds: number;
  readonly positionSize: number;
  readonly velocitySize: number;
  readonly sensorSize: number;
  /** The model's own pose (qpos0). */
  readonly restPositions: readonly number[];
  readonly joints: readonly PhysicsJoint[];
  readonly actuators: readonly PhysicsActuator[];
  readonly sensors: readonly PhysicsSensor[];
  /** Names of the bodies with `mocap="true"`, in the order of `mocapPositions`. */
  readonly mocapBodies: readonly string[];
  readonly versions: Readonly<Record<string, string>>;
}

/**
 * Changes one parameter of one copy's model. `field` is MuJoCo's name for it on that element: a joint's `damping`,
 * `frictionloss`, `armature` or `range`; an actuator's `gainprm`, `biasprm` or `forcerange`; a body's `mass`, `inertia`
 * or `pos`; a geom's `friction`. `set` replaces the field's leading values, and `scale` multiplies them all.
 */
export type ModelChange = {
  readonly element: "joint" | "actuator" | "body" | "geom" | "site";
  readonly name: string;
  readonly field: string;
} & ({ readonly set: readonly number[] } | { readonly scale: number });

export interface PhysicsStart {
  /** By default `restPositions`. */
  readonly positions?: ArrayLike<number>;
  /** By default zero, as are the controls. */
  readonly velocities?: ArrayLike<number>;
  readonly controls?: ArrayLike<number>;
  /** Applied to the original model: earlier changes are dropped. */
  readonly changes?: readonly ModelChange[];
}

/** One row per copy. An optional input that is left out keeps its last value, until the copy is reset. */
export interface PhysicsInput {
  /** [copies, actuators] */
  readonly controls: Float64Array;
  /** How many timesteps to advance with these inputs held. */
  readonly substeps: number;
  /** [copies, velocitySize]: outside forces in N or N·m, such as a push. */
  readonly jointForces?: Float64Array;
  /** [copies, mocap bodies, 3], in metres. */
  readonly mocapPositions?: Float64Array;
}

/** One row per copy. The arrays are valid until the next call. */
export interface PhysicsState {
  readonly positions: Float64Array;
  readonly velocities: Float64Array;
  readonly actuatorForces: Float64Array;
  readonly sensors: Float64Array;
}

/** Independent copies of one model, each at rest at first. Calls do not overlap: wait for each before the next. */
export interface Physics {
  readonly spec: PhysicsSpec;

  /** Restarts each copy that is given a start, and leaves those given null as they are. */
  reset(starts: readonly (PhysicsStart | null)[]): Promise<PhysicsState>;

  /** The work is under way when this returns its promise. Rejects if the simulation becomes unstable. */
  step(input: PhysicsInput): Promise<PhysicsState>;

  /** Changes a copy's model until its next reset. Setting a joint's `range` blocks it there, as an obstacle would. */
  change(copy: number, changes: readonly ModelChange[]): Promise<void>;

  /** The state after the last completed call, model changes included. Works even once the simulator has died. */
  save(): Promise<Uint8Array>;
  /** Goes on bit for bit from a `save` of the same model and number of copies. */
  restore(saved: Uint8Array): Promise<PhysicsState>;

  /** A picture of one copy, from the model's first camera if it has one. */
  render(copy: number): Promise<Frame>;

  /** Safe to call twice, and after a failure. */
  close(): Promise<void>;
}
