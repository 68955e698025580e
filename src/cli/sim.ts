import { createInterface } from "node:readline";
import type { Command } from "commander";
import { messageOf } from "../core/errors.js";
import { positiveNumber, printResult, repeated, report, wholeNumber } from "./flags.js";

/** Ways to differ from the model that the driver is not told of. Each is also a fault of the same name. */
const hiddenChanges = {
  delay: 'from a goal to the motor, such as "60 ms"',
  payload: 'a mass in the hand, such as "100 g"',
  gain: 'what stiffness is multiplied by, such as 0.5 or "elbow 0.5"',
  backlash: 'such as "1 deg" or "elbow 1 deg"',
  offset: 'the true angle less the reported one, such as "2 deg" or "elbow 2 deg"',
};

interface SimFlags extends Partial<Record<keyof typeof hiddenChanges, string[]>> {
  readonly robot: string;
  readonly as?: string;
  readonly out?: string;
  readonly fault?: string[];
  readonly port?: number;
  readonly seed: number;
  readonly uncalibrated?: boolean;
  readonly duration?: number;
  readonly python?: string;
  readonly json?: boolean;
}

export function addSimCommand(program: Command): void {
  const command = program
    .command("sim")
    .description("serve a simulated robot as virtual hardware, to rehearse with the real driver")
    .requiredOption("--robot <file>", "the robot file")
    .option(
      "--as <driver>",
      "the driver to serve (default: the robot file's, or feetech if its joints have ids, or ros)",
    )
    .option("--out <folder>", "where the port and the robot file for it go (default: a temporary folder)")
    .option(
      "--fault <fault>",
      'such as "garble 1%" or "block elbow after 3 s"; may be repeated, or typed later',
      repeated,
    )
    .option("--port <n>", "for ros: the port on 127.0.0.1 (default: the robot file's, or a free one)", wholeNumber(0))
    .option("--seed <n>", "for faults that happen by chance", wholeNumber(0), 0)
    .option("--uncalibrated", "start as just assembled, to rehearse `reins calibrate`")
    .option("--duration <seconds>", "end after this long (default: at Ctrl-C)", positiveNumber)
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "once ready, print the robot file's path and its driver block as JSON");
  for (const [name, help] of Object.entries(hiddenChanges))
    command.option(`--${name} <value>`, `hidden: ${help}`, repeated);
  command.action(async (flags: SimFlags) => {
    const names = Object.keys(hiddenChanges) as (keyof typeof hiddenChanges)[];
    const changes = names.flatMap((name) => (flags[name] ?? []).map((value) => `${name} ${value}`));
    const { startSimulation } = await import("../workflows/simulate.js");
    const simulation = await startSimulation({ ...flags, faults: [...changes, ...(flags.fault ?? [])], report });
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
