import { type Command, Option } from "commander";
import { InputError } from "../core/errors.js";
import { withInstructions } from "./ask.js";
import { printResult, report, wholeNumber } from "./flags.js";

interface CalibrateFlags {
  readonly robot?: string;
  readonly from?: string;
  readonly lerobot?: string;
  readonly port?: string;
  readonly id?: number;
  readonly newId?: number;
  readonly newBaud?: number;
  readonly json?: boolean;
}

export function addCalibrateCommand(program: Command): void {
  const forOneServo = (flag: string, description: string): Option =>
    new Option(flag, description).conflicts(["robot", "from", "lerobot"]);
  program
    .command("calibrate")
    .description("find each servo's range and zero, or give a new servo its id and baud rate")
    .option("--robot <file>", "the robot to calibrate")
    .option("--from <file>", "write this calibration, ours or LeRobot's, into the servos instead of measuring")
    .option("--lerobot <file>", "also save the result as a LeRobot calibration")
    .addOption(forOneServo("--port <path>", "the port of the servo to change"))
    .addOption(forOneServo("--id <n>", "its present id, if several are connected").argParser(wholeNumber(0, 253)))
    .addOption(forOneServo("--new-id <n>", "the id to give it").argParser(wholeNumber(0, 253)))
    .addOption(forOneServo("--new-baud <rate>", "the baud rate to give it").argParser(wholeNumber(1)))
    .option("--json", "end with the result as JSON")
    .action(async (flags: CalibrateFlags) => {
      const { robot, port, newId, newBaud } = flags;
      if (robot !== undefined) {
        const { calibrate } = await import("../workflows/calibrate.js");
        const result = await withInstructions((ask) => calibrate({ ...flags, robot, ask, report }));
        printResult(flags, result, `Saved in the servos and in ${result.file}`);
      } else if (port !== undefined && (newId ?? newBaud) !== undefined) {
        const { readdressServo } = await import("../workflows/readdress.js");
        const result = await readdressServo({ ...flags, port, report });
        printResult(flags, result, `The ${result.type} servo now has id ${result.id}, at ${result.baud} baud.`);
      } else {
        throw new InputError("Give --robot to calibrate, or --port with --new-id or --new-baud to set up a servo.");
      }
    });
}
