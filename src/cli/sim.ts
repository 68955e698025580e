import { createInterface } from "node:readline";
import type { Command } from "commander";
import { messageOf } from "../core/errors.js";
import { positiveNumber, printResult, repeated, report, wholeNumber } from "./flags.js";

interface SimFlags {
  readonly robot: string;
  readonly as?: string;
  readonly out?: string;
  readonly fault?: string[];
  readonly seed: number;
  readonly uncalibrated?: boolean;
  readonly duration?: number;
  readonly python?: string;
  readonly json?: boolean;
}

export function addSimCommand(program: Command): void {
  program
    .command("sim")
    .description("serve a simulated robot as virtual hardware, to rehearse with the real driver")
    .requiredOption("--robot <file>", "the robot file")
    .option("--as <driver>", "the driver to serve (default: the robot file's, or feetech)")
    .option("--out <folder>", "where the port and the robot file for it go (default: a temporary folder)")
    .option(
      "--fault <fault>",
      'such as "garble 1%" or "block elbow after 3 s"; may be repeated, or typed later',
      repeated,
    )
    .option("--seed <n>", "for faults that happen by chance", wholeNumber(0), 0)
    .option("--uncalibrated", "start as just assembled, to rehearse `reins calibrate`")
    .option("--duration <seconds>", "end after this long (default: at Ctrl-C)", positiveNumber)
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "once ready, print the robot file's path and its driver block as JSON")
    .action(async (flags: SimFlags) => {
      const { startSimulation } = await import("../workflows/simulate.js");
      const simulation = await startSimulation({ ...flags, faults: flags.fault, report });
      const end = (): void => void simulation.close().catch(() => {});
      for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, end);
      if (flags.duration) setTimeout(end, Math.min(flags.duration * 1000, 2 ** 31 - 1)).unref();

      const lines = createInterface({ input: process.stdin }).on("line", (line) => {
        try {
          if (line.trim() !== "") simulation.inject(line);
        } catch (error) {
          report(messageOf(error));
        }
      });
      const { robot, driver } = simulation;
      const text = [
        `Serving ${JSON.stringify(driver)}`,
        `In another terminal, pass --robot ${robot} to teleop, run or doctor.`,
        'Type a fault here, such as "unplug". Ctrl-C ends it.',
      ];
      printResult(flags, { robot, driver }, text.join("\n"));
      await simulation.finished.finally(() => {
        lines.close();
        process.stdin.destroy();
      });
    });
}
