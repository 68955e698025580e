import type { PolicySpec } from "../../core/policy.js";
import type { Address } from "../../monitor/http/address.js";
import type { RobotDescription } from "../../robot/description/description.js";
import type { Commander } from "../../robot/loop/controller.js";
import type { Order, SessionStatus } from "../../robot/loop/session.js";
import type { CheckResult } from "./policy-check-thread.js";

export const mostSwappedBytes = 64 * 2 ** 20;

/** One tick, and the session as it then stood. Each list has a value for each joint. In JSON, NaN is null. */
export interface RobotSample extends SessionStatus {
  /** On the loop's clock. */
  readonly seconds: number;
  readonly commander: Commander;
  readonly position: number[];
  readonly velocity: number[];
  readonly effort: number[];
  readonly load: number[];
  readonly temperature: number[];
  /** In the joint's mode. NaN where nothing was asked for. */
  readonly requested: number[];
  /** NaN while output is off. */
  readonly applied: number[];
  /** The `Engaged` bits of the limits that changed the request. */
  readonly engaged: number[];
}

export interface ServiceStatus extends RobotSample {
  readonly robot: string;
  readonly joints: string[];
  /** Whether the loop is ticking. If not, the rest is its last state. */
  readonly healthy: boolean;
  /** The SHA-256 of the running policy's file, where it can be swapped. */
  readonly policy: string | undefined;
}

/** What a new policy is checked against. */
export interface SwapSetup {
  readonly running: PolicySpec;
  readonly sha256: string;
  readonly limits: RobotDescription;
  readonly allowTighterLimits: boolean;
  /** Where one that passes is saved. */
  readonly keptPath: string;
}

export interface ServerSetup {
  readonly swapping: SwapSetup | undefined;
  readonly robot: RobotDescription;
  readonly address: Address;
  readonly token: string;
  /** Whether to serve the web page. */
  readonly ui: boolean;
  /** 1 while the server's thread has yet to take the last sample. */
  readonly sampleWaits: Int32Array;
}

export type ControlRequest =
  | { readonly kind: "order"; readonly order: Order }
  | { readonly kind: "policy"; readonly result: CheckResult }
  | { readonly kind: "signals"; readonly values: Record<string, unknown>; readonly stamp: unknown };

export type ControlAnswer = { readonly status: SessionStatus } | { readonly refusal: string; readonly code: number };

export type FromServer =
  | { readonly kind: "listening"; readonly address: Address }
  | { readonly kind: "refused"; readonly text: string }
  | { readonly kind: "request"; readonly request: ControlRequest };

/** Each request gets one answer, in order. */
export type ToServer =
  | { readonly kind: "sample"; readonly sample: RobotSample }
  | { readonly kind: "answer"; readonly answer: ControlAnswer }
  | { readonly kind: "close"; readonly status: SessionStatus | undefined };
