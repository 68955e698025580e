/** What a person can ask for with one key or button. "enter" starts or finishes an episode, or takes or gives control. */
export type Button =
  "stop" | "arm" | "park" | "release" | "end" | "layout" | "enter" | "success" | "failure" | "discard";

/** A keyboard or a gamepad, as axes that each ask for a speed. */
export interface Joystick {
  /** For people: "q/a", "left stick up/down". */
  readonly axisNames: readonly string[];

  /** Writes each axis, from -1 to 1. All are 0 while it is untouched, silent or unplugged. */
  read(axes: Float64Array): void;

  /** Whether a person is steering with it now. */
  isInUse(): boolean;
}
