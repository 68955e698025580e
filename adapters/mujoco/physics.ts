import type { Frame } from "../../src/core/environment.js";
import { InputError } from "../../src/core/errors.js";
import type {
  ModelChange,
  Physics,
  PhysicsInput,
  PhysicsModel,
  PhysicsSpec,
  PhysicsStart,
  PhysicsState,
} from "../../src/core/physics.js";
import { bytesOf } from "../../src/core/saved.js";
import { SidecarPool, type SidecarOptions } from "./pool.js";
import {
  observedFields,
  savedPhysics,
  versionsOf,
  type PackedState,
  type Reply,
  type SavedPhysics,
} from "./protocol.js";

export async function openPhysics(model: PhysicsModel, options: SidecarOptions): Promise<Physics> {
  const { copies } = options;
  const { sidecar, reply } = await SidecarPool.open({ openPhysics: { xml: model.xml, copies } }, options);
  return new MujocoPhysics(specOf(reply.physics, copies), reply.physics.state, sidecar);
}

function specOf(described: Reply["physics"], copies: number): PhysicsSpec {
  const rangeOf = (values: number[]) => (values.length > 0 ? ([values[0], values[1]] as const) : null);
  return {
    copies,
    timestepSeconds: described.timestepSeconds,
    positionSize: described.restPositions.length,
    velocitySize: described.velocitySize,
    sensorSize: described.sensorSize,
    restPositions: described.restPositions,
    joints: described.joints.map(({ name, type, positionIndex, velocityIndex, range }) => {
      return { name, type, positionIndex, velocityIndex, range: rangeOf(range) };
    }),
    actuators: described.actuators.map(({ name, joint, controlRange }) => {
      return { name, joint: joint || null, controlRange: rangeOf(controlRange) };
    }),
    sensors: described.sensors.map(({ name, index, size }) => ({ name, index, size })),
    mocapBodies: described.mocapBodies,
    versions: versionsOf(described.versions),
  };
}

/** Every reply carries the whole state, so a checkpoint can be written even after the sidecar has died. */
class MujocoPhysics implements Physics {
  readonly #sidecar: SidecarPool;
  readonly #state: PhysicsState;
  #packed: PackedState;
  #changes: (readonly ModelChange[])[];

  constructor(
    readonly spec: PhysicsSpec,
    packed: PackedState,
    sidecar: SidecarPool,
  ) {
    this.#sidecar = sidecar;
    sidecar.revive = (_, call) => call({ restore: this.#saved });
    this.#packed = packed;
    this.#changes = Array.from({ length: spec.copies }, () => []);
    this.#state = {
      positions: new Float64Array(spec.copies * spec.positionSize),
      velocities: new Float64Array(spec.copies * spec.velocitySize),
      actuatorForces: new Float64Array(spec.copies * spec.actuators.length),
      sensors: new Float64Array(spec.copies * spec.sensorSize),
    };
  }

  async reset(wanted: readonly (PhysicsStart | null)[]): Promise<PhysicsState> {
    const { copies, positionSize, velocitySize, actuators } = this.spec;
    const list = (name: string, size: number, values?: ArrayLike<number>) =>
      values ? Array.from(sized(name, size, values)) : [];
    const starts = sized("starts", copies, wanted).flatMap((start, copy) => {
      if (!start) return [];
      const positions = list("positions", positionSize, start.positions);
      const velocities = list("velocities", velocitySize, start.velocities);
      const controls = list("controls", actuators.length, start.controls);
      return { copy, positions, velocities, controls, changes: structuredClone(start.changes ?? []) };
    });
    const { state } = await this.#sidecar.call({ restart: { starts } });
    for (const { copy, changes } of starts) this.#changes[copy] = changes;
    return this.#accept(state);
  }

  async step({ controls, substeps, jointForces, mocapPositions }: PhysicsInput): Promise<PhysicsState> {
    const { copies, actuators, velocitySize, mocapBodies } = this.spec;
    if (!(Number.isInteger(substeps) && substeps >= 1)) {
      throw new RangeError(`Expected a whole number of substeps from 1, but found ${substeps}.`);
    }
    const rows = (name: string, size: number, values: Float64Array) => bytesOf(sized(name, copies * size, values));
    const advance = {
      controls: rows("controls", actuators.length, controls),
      substeps,
      jointForces: jointForces && rows("joint forces", velocitySize, jointForces),
      mocapPositions: mocapPositions && rows("mocap coordinates", 3 * mocapBodies.length, mocapPositions),
    };
    return this.#accept((await this.#sidecar.call({ advance })).state);
  }

  async change(copy: number, added: readonly ModelChange[]): Promise<void> {
    this.#sidecar.checkCopy(copy);
    const changes = [...this.#changes[copy], ...structuredClone(added)];
    await this.#sidecar.call({ change: { copy, changes } });
    this.#changes[copy] = changes;
  }

  async save(): Promise<Uint8Array> {
    return savedPhysics.encode(this.#saved);
  }

  async restore(bytes: Uint8Array): Promise<PhysicsState> {
    const saved = savedPhysics.decode(bytes);
    if (
      saved.copies.length !== this.spec.copies ||
      saved.state.integration.length !== this.#packed.integration.length
    ) {
      throw new InputError("The saved state is of another model, number of copies or version of MuJoCo.");
    }
    const { state } = await this.#sidecar.call({ restore: saved });
    this.#changes = saved.copies.map(({ changes }) => changes);
    return this.#accept(state);
  }

  render(copy: number): Promise<Frame> {
    return this.#sidecar.render(copy);
  }

  close(): Promise<void> {
    return this.#sidecar.close();
  }

  get #saved(): SavedPhysics {
    return { state: this.#packed, copies: this.#changes.map((changes, copy) => ({ copy, changes })) };
  }

  #accept(packed: PackedState): PhysicsState {
    this.#packed = packed;
    for (const name of observedFields) bytesOf(this.#state[name]).set(packed[name]);
    return this.#state;
  }
}

function sized<List extends { length: number }>(name: string, size: number, list: List): List {
  if (list.length !== size) throw new RangeError(`Expected ${size} ${name}, but found ${list.length}.`);
  return list;
}
