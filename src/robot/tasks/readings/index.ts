import { actionReadings } from "./actions.js";
import { gaitReadings } from "./gait.js";
import { jointReadings } from "./joints.js";
import { objectReadings } from "./object.js";
import type { Readings } from "./reading.js";
import { signalReadings } from "./signal.js";
import { tipReadings } from "./tip.js";

/** A reading listed here serves in `observe`, `reward`, `end` and `success`. Give it a row in docs/tasks.md. */
export const builtInReadings: Readings = {
  ...jointReadings,
  ...actionReadings,
  ...tipReadings,
  ...objectReadings,
  ...gaitReadings,
  ...signalReadings,
};
