import { InvalidArgumentError } from "commander";
import type { Reporter } from "../core/reporter.js";

function parseNumber(text: string): number {
  return text.trim() === "" ? NaN : Number(text.replaceAll("_", ""));
}

/** A flag parser that also takes `1e6` and `1_000_000`. */
export function wholeNumber(least: number, most = 2 ** 32 - 1): (text: string) => number {
  return (text) => {
    const value = parseNumber(text);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function positiveNumber(text: string): number {
  const value = parseNumber(text);
  if (Number.isFinite(value) && value > 0) return value;
  throw new InvalidArgumentError("Expected a number above 0.");
}

/** A flag parser for a flag that may be repeated. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Progress goes to standard error, so that standard output holds only results. */
export const report: Reporter = (line) => console.error(line);

/** Ends standard output with the result: one JSON object under `--json`, else text for people. */
export function printResult(flags: { json?: boolean }, result: object, text: string): void {
  console.log(flags.json ? JSON.stringify(result) : text);
}
