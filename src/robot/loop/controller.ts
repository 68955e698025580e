import type { RobotState, SafeCommand } from "../../core/driver.js";
import type { Rule } from "../../safety/verdict.js";

/**
 * What a controller wants on one tick: a position, velocity or effort for each joint; to brake and "hold"; nothing,
 * because it "missed" the deadline; or to hand back control because it is "done".
 */
export type Wish = ArrayLike<unknown> | "hold" | "missed" | "done";

/** What a controller may see of the loop, and do to it. */
export interface Controls {
  /** The last command that the gate let through. */
  readonly command: SafeCommand;
  /** Whether the robot has been armed by an order, and not merely as the run began. */
  readonly wasRearmed: boolean;
  stop(reason: string, rule?: Rule): void;
}

/** Who asked for a tick's command. The "guard" is the gate itself, which brakes, holds and makes slow moves. */
export type Commander = "guard" | "human" | "policy" | "script";

/** Whoever decides where the robot should go: a policy, a person, a recording. */
export interface Controller {
  /** Who it speaks for on this tick. By default a policy. */
  readonly commander?: Commander;

  /** Called each time that it takes control of the armed robot. It should forget earlier targets. */
  begin?(controls: Controls): void;

  /** Called once a tick, with fresh state. The tick waits for a promise, so settle one well within the period. */
  want(state: RobotState, nowSeconds: number, controls: Controls): Wish | Promise<Wish>;
}
