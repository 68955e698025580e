import { type Command, Option } from "commander";
import type { OperatorOptions, Source } from "../workflows/operator.js";

export interface SourceFlags {
  readonly source?: Source;
  readonly leader?: string;
  readonly gamepad?: string;
  readonly tip?: string | boolean;
}

export function withSourceFlags(command: Command, need: "required" | "optional"): Command {
  const source = new Option("--source <name>", "who steers; stdin takes a JSON object of joint targets on each line")
    .choices(["keyboard", "gamepad", "leader", "stdin"])
    .makeOptionMandatory(need === "required");
  return command
    .addOption(source)
    .option("--leader <file>", "the leader arm's own robot file")
    .option("--gamepad <device>", "the gamepad (default: /dev/input/js0)")
    .option("--tip [site]", "move the tool's tip, not single joints (default: the model's furthest site)");
}

export function operatorOptions({ source, leader, gamepad, tip }: SourceFlags): OperatorOptions {
  return { source, leader, gamepad, tip, input: process.stdin };
}
