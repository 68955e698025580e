import type { SafeCommand } from "../core/driver.js";

export type Rule =
  | "invalid command"
  | "stale state"
  | "out of range"
  | "following error"
  | "overspeed"
  | "heat"
  | "overload"
  | "missed deadlines"
  | "stop signal"
  | "fence"
  | "driver"
  | "operator";

/** Why the gate stopped, refused to arm, or warns. */
export interface Fault {
  readonly rule: Rule;
  /** The joint or signal, where the rule concerns one. */
  readonly joint: string | null;
  readonly value: number | null;
  readonly limit: number | null;
  /** All of the above, as a sentence. */
  readonly message: string;
}

/** What to do this tick. A stop has a command too, which brakes and then holds: keep sending it. */
export type Verdict =
  | { readonly kind: "send"; readonly command: SafeCommand }
  | { readonly kind: "stop"; readonly command: SafeCommand; readonly fault: Fault }
  | { readonly kind: "disarmed" };

export type Arming =
  { readonly kind: "armed"; readonly command: SafeCommand } | { readonly kind: "refused"; readonly fault: Fault };

/** The limits that can change a command, each a bit of `Gate.engaged`. */
export const Engaged = {
  position: 1,
  velocity: 2,
  acceleration: 4,
  jerk: 8,
  effort: 16,
  effortRate: 32,
  collision: 64,
  grip: 128,
  base: 256,
  fence: 512,
} as const;

export type LimitName = keyof typeof Engaged;
