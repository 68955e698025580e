// The part of reins.proto that `reins serve` speaks. That file explains the fields.
import { codec, type Reply } from "../../../adapters/mujoco/protocol.js";
import type { Environment, EnvironmentSpec, Frame, Step } from "../../core/environment.js";
import { InputError } from "../../core/errors.js";
import { bytesOf } from "../../core/saved.js";

interface Calls {
  open: { copies: number; commands: boolean; pictures: boolean };
  reset: { copies: number[]; seeds: number[] };
  step: Uint8Array;
  render: number;
  judge: Record<"achieved" | "desired", Uint8Array>;
  save: true;
  load: Uint8Array;
  observe: true;
  aim: Uint8Array;
  stop: true;
  rearm: true;
}

/** One of the calls. Decoding names it in `call`. */
export type Call = Partial<Calls>;
export type DecodedCall = Calls & { readonly call: keyof Calls };

export interface LeRobotValue {
  readonly name: string;
  readonly index: number;
  readonly zero: number;
  readonly step: number;
}

export interface Served {
  readonly name: string;
  readonly sourceJson: string;
  readonly copies: number;
  readonly realTime?: boolean;
  readonly rehearses?: boolean;
  readonly lerobot?: { robotType: string; state: LeRobotValue[]; action: LeRobotValue[] } | undefined;
}

export interface Answer {
  readonly environment?: Reply["environment"] & { served: Served };
  readonly transition?: Partial<Reply["transition"]> & { fault?: string };
  readonly frame?: Frame;
  readonly saved?: Uint8Array;
  readonly failure?: { message: string; badInput: boolean } | null;
  readonly pictures?: { camera: string; data: Uint8Array }[];
}

export const calls = codec<Call>("Request");
export const answers = codec<Answer>("Reply");

/** One client's dealings with what is served. Its calls do not overlap. */
export interface Guest {
  answer(call: DecodedCall): Promise<Answer>;
  /** May come in the middle of a call. `lost` says what became of the link, unless the client said goodbye. */
  leave(lost: string | null): Promise<void>;
}

export function floatsOf(bytes: Uint8Array = new Uint8Array()): Float32Array {
  if (bytes.length % 4 !== 0) throw new InputError(`Expected float32 values, found ${bytes.length} bytes.`);
  return new Float32Array(Uint8Array.from(bytes).buffer);
}

export function seedsOf({ copies, seeds }: Calls["reset"], spec: EnvironmentSpec): (number | null)[] {
  if (copies.length !== seeds.length || copies.some((copy) => copy >= spec.copies)) {
    throw new InputError(`A reset needs one seed for each copy that it names, from 0 to ${spec.copies - 1}.`);
  }
  const all = Array<number | null>(spec.copies).fill(null);
  copies.forEach((copy, at) => (all[copy] = seeds[at]));
  return all;
}

export function transitionOf({ observations, rewards, outcomes, successes }: Partial<Step>, fault?: string): Answer {
  return {
    transition: {
      observations: observations && bytesOf(observations),
      rewards: rewards && bytesOf(rewards),
      outcomes,
      successes: successes ?? undefined,
      fault,
    },
  };
}

export function descriptionOf(
  { spec, goals }: Pick<Environment, "spec" | "goals">,
  more: Partial<Served> = {},
): Answer {
  const { name, source, copies, observation, action, periodSeconds } = spec;
  const versions = Object.entries(spec.versions).map(([name, version]) => ({ name, version }));
  const served = { name, sourceJson: JSON.stringify(source), copies, ...more };
  return {
    environment: { observation, action, periodSeconds: periodSeconds ?? 0, versions, goals: goals ?? null, served },
  };
}
