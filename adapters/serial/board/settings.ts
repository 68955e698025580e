import { z } from "zod";
import { filePath } from "../../../src/config/config.js";
import { watchdogSchema } from "../timing.js";

const longestWatchdogSeconds = 1;

export const boardJointSchema = z.object({ channel: z.int().min(0), reversed: z.boolean().default(false) });

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- Its type would repeat the schema.
export function boardSchema(rate: number) {
  return z.strictObject({
    type: z.string(),
    port: filePath,
    baud: z.int().min(9600).max(4_000_000).default(115_200),
    watchdog: watchdogSchema(rate, longestWatchdogSeconds),
  });
}
