import { readFileSync } from "node:fs";
import protobuf from "protobufjs";
import descriptor from "protobufjs/ext/descriptor.js";
import type { Frame, Goals } from "../../src/core/environment.js";
import { InputError } from "../../src/core/errors.js";
import { packagePath } from "../../src/core/package.js";
import type { ModelChange, PhysicsJoint, PhysicsSensor } from "../../src/core/physics.js";
import type { Space } from "../../src/core/spaces.js";

// The types below mirror reins.proto, which explains the fields.

export type Request =
  | { step: Uint8Array }
  | { reset: { copies: number[]; seeds: number[] } }
  | { replay: { copy: number; actions: Uint8Array; ends: boolean } }
  | { render: number }
  | { judge: Record<"achieved" | "desired", Uint8Array> }
  | {
      openGymnasium: {
        id: string;
        optionsJson: string;
        copies: number;
        moduleFolders: string[];
        actionRepeat?: number | undefined;
      };
    }
  | { openPhysics: { xml: string; copies: number } }
  | { advance: { controls: Uint8Array; substeps: number; jointForces?: Uint8Array; mocapPositions?: Uint8Array } }
  | { restart: { starts: (CopyChanges & Record<"positions" | "velocities" | "controls", number[]>)[] } }
  | { change: CopyChanges }
  | { restore: SavedPhysics };

/** Only the field that answers the request is set. */
export interface Reply {
  transition: Record<"observations" | "rewards" | "outcomes" | "successes", Uint8Array>;
  failure: { message: string; badInput: boolean } | null;
  frame: Frame;
  environment: {
    observation: Space;
    action: Space;
    periodSeconds: number;
    versions: Version[];
    goals: Omit<Goals, "judge"> | null;
  };
  physics: {
    timestepSeconds: number;
    velocitySize: number;
    sensorSize: number;
    restPositions: number[];
    joints: (Omit<PhysicsJoint, "range"> & { range: number[] })[];
    actuators: { name: string; joint: string; controlRange: number[] }[];
    sensors: PhysicsSensor[];
    mocapBodies: string[];
    versions: Version[];
    state: PackedState;
  };
  state: PackedState;
}

interface Version {
  name: string;
  version: string;
}

/** The part of a state that Reins reads. The rest is MuJoCo's own. */
export const observedFields = ["positions", "velocities", "actuatorForces", "sensors"] as const;
export const stateFields = [...observedFields, "integration"] as const;

export type PackedState = Record<(typeof stateFields)[number], Uint8Array>;

interface CopyChanges {
  copy: number;
  changes: readonly ModelChange[];
}

export interface SavedPhysics {
  state: PackedState;
  copies: CopyChanges[];
}

export interface SavedEpisodes {
  id: string;
  episodes: { begun: boolean; running: boolean; seed: number; actions: Uint8Array }[];
  observations: Uint8Array;
}

export const subprotocol = "reins.v1";
const savedFormat = 1;

const schema = readFileSync(packagePath("adapters", "mujoco", "reins.proto"), "utf8");
const { root } = protobuf.parse(schema);

export interface Codec<Message> {
  encode(message: Message): Uint8Array;
  decode(bytes: Uint8Array): Message;
}

export function codec<Message extends object>(name: string): Codec<Message> {
  const type = root.lookupType(name);
  return {
    encode: (message) => type.encode(message).finish(),
    decode: (bytes) => type.decode(bytes) as unknown as Message,
  };
}

function savedCodec<Message extends object>(name: string): Codec<Message> {
  const plain = codec<Message & { format: number }>(name);
  return {
    encode: (message) => plain.encode({ ...message, format: savedFormat }),
    decode(bytes) {
      let message;
      try {
        message = plain.decode(Uint8Array.from(bytes));
      } catch (cause) {
        throw new InputError("The saved simulator state is damaged.", { cause });
      }
      if (message.format === savedFormat) return message;
      throw new InputError(`The saved simulator state has format ${message.format}; this Reins reads ${savedFormat}.`);
    },
  };
}

export const requests = codec<Request>("Request");
export const replies = codec<Reply>("Reply");
export const savedEpisodes = savedCodec<SavedEpisodes>("SavedEpisodes");
export const savedPhysics = savedCodec<SavedPhysics>("SavedPhysics");

/** The schema as Python's protobuf loads it, which spares both sides any generated code. */
export function schemaDescriptor(): Uint8Array {
  const files = protobuf.parse(schema, { keepCase: true }).root.resolveAll() as protobuf.Root;
  return descriptor.FileDescriptorSet.encode(files.toDescriptor("proto3")).finish();
}

export function versionsOf(versions: Version[]): Record<string, string> {
  return Object.fromEntries(versions.map(({ name, version }) => [name, version]));
}
