import { createRobotState, type RobotState } from "../../core/driver.js";
import { InputError } from "../../core/errors.js";
import type { Limits } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import type {
  ModelChange,
  Physics,
  PhysicsJoint,
  PhysicsModel,
  PhysicsStart,
  PhysicsState,
} from "../../core/physics.js";
import { couplings, floatingBase, looseObjects, type Coupling } from "../model/kinematics.js";
import type { ModelFile } from "../model/model.js";
import { writtenAt } from "../model/read.js";
import { createScene, goalMarker, type Scene } from "./scene.js";

/** A floating base's x and y in metres and heading in radians; and its forward and turning speeds. */
export const baseSignals = { pose: "odometry", velocity: "odometry_velocity" } as const;

interface RiggedJoint extends PhysicsJoint {
  readonly actuator: number;
  readonly controlPerUnit: number;
  /** The actuator's effort at the joint for a unit of its force. */
  readonly gear: number;
  readonly fullEffort: number;
}

/** The one mapping between a robot's joints and signals and a simulator's arrays. */
export class Rig {
  /** Each signal's number of values: the model's named sensors, odometry if its base floats, and loose objects. */
  readonly signalSizes: Readonly<Record<string, number>>;
  readonly #joints: readonly RiggedJoint[];
  readonly #coupled: readonly (PhysicsJoint & Coupling)[];
  readonly #base: PhysicsJoint | undefined;
  /** The free joints, each with the name of the signal that gives its x, y and heading. */
  readonly #posed: readonly (PhysicsJoint & { readonly signal: string })[];
  #pushes: Float64Array | undefined;
  readonly #restControls: Float64Array;
  readonly #controls: Float64Array;
  readonly #markers: Float64Array;

  static async open(
    limits: Limits,
    file: ModelFile,
    openPhysics: (model: PhysicsModel) => Promise<Physics>,
    payloadAt?: string,
  ): Promise<Rig> {
    const scene = createScene(limits, file, payloadAt);
    const physics = await openPhysics({ xml: scene.xml }).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      // MuJoCo counts the lines of the scene, which no one has seen, so the element is shown instead.
      const [said = "", line] = /\bline (\d+)/.exec(error.message) ?? [];
      if (!said) throw new InputError(`${file.name}: ${error.message}`);
      const place = writtenAt(file, scene.places[Number(line) - 1] ?? "") ?? file.name;
      const shown = `in ${scene.xml.split("\n")[Number(line) - 1]?.slice(0, 200)}`;
      throw new InputError(`${place}: ${error.message.replace(said, () => shown)}`);
    });
    return new Rig(limits, scene, physics);
  }

  private constructor(
    readonly limits: Limits,
    readonly scene: Scene,
    readonly physics: Physics,
  ) {
    const { spec } = physics;
    const { joints, bodies } = scene.model;
    this.#joints = limits.joints.map(({ name }) => {
      const { actuator, effort } = joints.find((joint) => joint.name === name)!;
      const { index, controlPerUnit, gear } = actuator!;
      return { ...this.#physicsJoint(name), actuator: index, controlPerUnit, gear, fullEffort: effort ?? Infinity };
    });
    this.#coupled = couplings(scene.model, limits.joints).map((it) => ({
      ...this.#physicsJoint(it.joint.name),
      ...it,
    }));

    const base = floatingBase(scene.model, limits.joints);
    this.#base = base && this.#physicsJoint(base.name);
    const sensorSizes = Object.fromEntries(
      spec.sensors.filter(({ name }) => name).map(({ name, size }) => [name, size]),
    );
    this.#posed = [
      ...looseObjects(scene.model, limits.joints),
      ...(base ? [{ name: baseSignals.pose, joint: base }] : []),
    ]
      .filter(({ name }) => !Object.hasOwn(sensorSizes, name))
      .map(({ name, joint }) => ({ ...this.#physicsJoint(joint.name), signal: name }));
    this.signalSizes = {
      ...sensorSizes,
      ...Object.fromEntries(this.#posed.map(({ signal }) => [signal, 3])),
      ...(base && { [baseSignals.velocity]: 2 }),
    };

    this.#restControls = new Float64Array(spec.actuators.length);
    for (const { actuator, reference } of joints) {
      if (actuator?.mode === "position") this.#restControls[actuator.index] = reference * actuator.controlPerUnit;
    }
    this.#controls = new Float64Array(spec.copies * spec.actuators.length).map(
      (_, at) => this.#restControls[at % spec.actuators.length],
    );
    const mocapRest = spec.mocapBodies.flatMap(
      (mocap) => bodies.find(({ name }) => name === mocap)?.position ?? [0, 0, 0],
    );
    this.#markers = Float64Array.from(Array.from({ length: spec.copies }, () => mocapRest).flat());
  }

  #physicsJoint(name: string): PhysicsJoint {
    return this.physics.spec.joints.find((joint) => joint.name === name)!;
  }

  /** The first joint whose full effort neither the model nor the robot file gives. */
  get unratedJoint(): string | undefined {
    return this.#joints.find(({ fullEffort }) => fullEffort === Infinity)?.name;
  }

  createState(): RobotState {
    return createRobotState(this.#joints.length, this.signalSizes);
  }

  /**
   * A start for `physics.reset`, with position joints holding. `poseOf` gives loose objects their x, y and heading.
   * A joint or an object given NaN is where the model draws it.
   */
  start(
    position: ArrayLike<number>,
    velocity?: ArrayLike<number>,
    changes?: readonly ModelChange[],
    poseOf?: (signal: string) => Float64Array | undefined,
  ): PhysicsStart {
    const positions = Float64Array.from(this.physics.spec.restPositions);
    const velocities = new Float64Array(this.physics.spec.velocitySize);
    for (const { positionIndex, velocityIndex, source, factor, offset } of this.#coupled) {
      if (!Number.isNaN(position[source])) positions[positionIndex] = offset + factor * position[source];
      velocities[velocityIndex] = factor * (velocity?.[source] ?? 0);
    }
    if (this.#base && this.scene.footing) {
      const pose = Float64Array.from(this.#joints, ({ positionIndex }) => positions[positionIndex]);
      positions.set(this.scene.footing(pose), this.#base.positionIndex);
    }
    for (const { signal, positionIndex } of this.#posed) {
      const [x = NaN, y, heading] = poseOf?.(signal) ?? [];
      if (Number.isNaN(x)) continue;
      positions.set([x, y], positionIndex);
      positions.set([Math.cos(heading / 2), 0, 0, Math.sin(heading / 2)], positionIndex + 3);
    }
    const controls = this.#restControls.slice();
    this.#joints.forEach(({ actuator, controlPerUnit, positionIndex }, index) => {
      if (this.limits.joints[index].mode === "position") controls[actuator] = positions[positionIndex] * controlPerUnit;
    });
    return { positions, velocities, controls, changes };
  }

  /** The changes that multiply a joint's strength: its servo's gains, or its motor's effort. 0 lets it go limp. */
  scaleGains(joint: number, scale: number): ModelChange[] {
    const { name } = this.physics.spec.actuators[this.#joints[joint].actuator];
    return ["gainprm", "biasprm"].map((field) => ({ element: "actuator", name, field, scale }));
  }

  /** Sets one copy's commands for the next `step`: a position, velocity or effort for each joint, as its mode says. */
  command(copy: number, values: ArrayLike<number>): void {
    const row = copy * this.#restControls.length;
    for (let index = 0; index < this.#joints.length; index++) {
      const { actuator, controlPerUnit } = this.#joints[index];
      this.#controls[row + actuator] = values[index] * controlPerUnit;
    }
  }

  /** Pushes one copy until told otherwise: each joint by a share of its full effort, and then the base in x and y, in N. */
  push(copy: number, push: Float64Array): void {
    const { copies, velocitySize } = this.physics.spec;
    const forces = (this.#pushes ??= new Float64Array(copies * velocitySize));
    const joints = this.#joints.length;
    for (let index = 0; index < joints; index++) {
      const { velocityIndex, fullEffort } = this.#joints[index];
      forces[copy * velocitySize + velocityIndex] = push[index] && push[index] * fullEffort;
    }
    if (this.#base) forces.set(push.subarray(joints), copy * velocitySize + this.#base.velocityIndex);
  }

  /** Puts one copy's goal marker at x, y and z, or on the floor at x and y, from the next `step` on. */
  showGoal(copy: number, point: ArrayLike<number>): void {
    const { mocapBodies } = this.physics.spec;
    const start = 3 * (copy * mocapBodies.length + mocapBodies.indexOf(goalMarker));
    for (let axis = 0; axis < 3; axis++) this.#markers[start + axis] = axis < point.length ? point[axis] : 0;
  }

  /** Advances every copy, by default by one tick. Each must have had a `command` since its last reset. */
  step(substeps = this.scene.substepsPerTick): Promise<PhysicsState> {
    return this.physics.step({
      controls: this.#controls,
      substeps,
      mocapPositions: this.#markers,
      jointForces: this.#pushes,
    });
  }

  /** Fills `state`, which `createState` made, from one copy, and stamps all of it `nowSeconds`. */
  read(simulated: PhysicsState, copy: number, state: RobotState, nowSeconds: number): void {
    const { positionSize, velocitySize, sensorSize, sensors, actuators } = this.physics.spec;
    for (let index = 0; index < this.#joints.length; index++) {
      const { positionIndex, velocityIndex, actuator, gear, fullEffort } = this.#joints[index];
      state.position[index] = simulated.positions[copy * positionSize + positionIndex];
      state.velocity[index] = simulated.velocities[copy * velocitySize + velocityIndex];
      // MuJoCo reports an actuator's force before the joint's own `actuatorfrcrange` has clipped it.
      state.effort[index] = clamp(
        gear * simulated.actuatorForces[copy * actuators.length + actuator],
        -fullEffort,
        fullEffort,
      );
      state.load[index] = state.effort[index] / fullEffort;
    }
    state.stampSeconds.fill(nowSeconds);
    for (const { name, index, size } of sensors) {
      const signal = state.signals.get(name);
      if (!signal) continue;
      for (let at = 0; at < size; at++) signal.values[at] = simulated.sensors[copy * sensorSize + index + at];
      signal.stampSeconds = nowSeconds;
    }
    for (const { signal, positionIndex } of this.#posed) {
      const pose = state.signals.get(signal)!;
      const place = copy * positionSize + positionIndex;
      pose.values[0] = simulated.positions[place];
      pose.values[1] = simulated.positions[place + 1];
      pose.values[2] = headingOf(simulated.positions, place + 3);
      pose.stampSeconds = nowSeconds;
    }
    if (!this.#base) return;
    const { positions, velocities } = simulated;
    const heading = headingOf(positions, copy * positionSize + this.#base.positionIndex + 3);
    const motion = copy * velocitySize + this.#base.velocityIndex;
    const speed = state.signals.get(baseSignals.velocity)!;
    speed.values[0] = velocities[motion] * Math.cos(heading) + velocities[motion + 1] * Math.sin(heading);
    speed.values[1] = velocities[motion + 5];
    speed.stampSeconds = nowSeconds;
  }
}

/** The angle about z of the quaternion at `values[at]`. */
function headingOf(values: Float64Array, at: number): number {
  const w = values[at];
  const x = values[at + 1];
  const y = values[at + 2];
  const z = values[at + 3];
  return Math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z));
}
