import type { RobotState } from "../../core/driver.js";
import type { Gate } from "../../safety/gate.js";
import type { Commander } from "./controller.js";

/** One tick, once its command is sent. The same object is filled in for every tick. */
export interface TickView {
  /** When the tick really began, on the loop's clock. */
  readonly seconds: number;
  readonly state: RobotState;
  /** For each joint. NaN where nothing was asked for, or something that is not a number. */
  readonly requested: Readonly<Float64Array>;
  readonly commander: Commander;
  /** Whether a controller is in charge, even one that asks for nothing on this tick. */
  readonly controlled: boolean;
  readonly gate: Gate;
}

/** Sees every tick. It must neither wait nor keep what it is shown. If it throws, it is dropped and the robot stops. */
export interface TickObserver {
  ticked(tick: TickView): void;
}
