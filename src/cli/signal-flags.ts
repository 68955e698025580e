import { type Command, InvalidArgumentError } from "commander";
import type { SignalValues } from "../robot/loop/task-signals.js";

export interface SignalFlags {
  readonly goal?: number[];
  readonly signal?: SignalValues;
}

export function numbers(text: string): number[] {
  const values = text
    .replace(/^\s*\[|\]\s*$/g, "")
    .split(",")
    .map((part) => (part.trim() === "" ? NaN : Number(part)));
  if (values.every(Number.isFinite)) return values;
  throw new InvalidArgumentError("Expected numbers with commas between them, such as 0.2,0,0.15.");
}

function namedNumbers(text: string, earlier: SignalValues = {}): SignalValues {
  const [, name, values] = /^([^=]+)=(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected NAME=NUMBERS, such as cube=0.2,0,0.01.");
  return { ...earlier, [name]: numbers(values) };
}

export function withSignalFlags(command: Command): Command {
  return command
    .option("--goal <numbers>", "a goal, such as 0.2,0,0.15; standard input can give goals too", numbers)
    .option("--signal <name=numbers>", "a value for another outside signal; may be repeated", namedNumbers);
}

export function signalValues({ goal, signal }: SignalFlags): SignalValues {
  return { ...signal, ...(goal && { goal }) };
}
