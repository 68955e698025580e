import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { InputError, messageOf } from "../../core/errors.js";

export interface LineHandlers {
  /** May throw an `InputError`, which stops the robot. */
  message(message: Record<string, unknown>): void;
  /** What each of the operator's words, such as "stop", does. */
  readonly words: Readonly<Record<string, () => unknown>>;
  invalid(reason: string): void;
}

const maxLineLength = 64 * 1024;
/** A flood of lines must not keep the next tick waiting. */
const linesPerTurn = 50;

/** Reads one JSON object, or one of the operator's words, from each line. Resolves when the input ends or breaks. */
export async function readInputLines(input: Readable, handlers: LineHandlers): Promise<void> {
  let lineNumber = 0;
  let partial = "";

  function take(line: string): void {
    lineNumber++;
    try {
      handleLine(line.trim(), handlers);
    } catch (error) {
      handlers.invalid(`input line ${lineNumber}: ${messageOf(error)}`);
    }
  }

  try {
    for await (const chunk of input.setEncoding("utf8")) {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        take(line);
        if (lineNumber % linesPerTurn === 0) await setImmediate();
      }
      if (partial.length > maxLineLength) break;
    }
    take(partial);
  } catch {
    // Input that breaks has ended, and half a line is not a command.
  }
}

function handleLine(line: string, handlers: LineHandlers): void {
  if (line.length > maxLineLength) throw new InputError(`longer than ${maxLineLength} characters.`);
  if (Object.hasOwn(handlers.words, line)) handlers.words[line]();
  else if (line !== "") handlers.message(parseMessage(line, Object.keys(handlers.words)));
}

function parseMessage(line: string, words: readonly string[]): Record<string, unknown> {
  try {
    // Python writes these words, though JSON lacks them. As text they still reach the check that names the joint.
    if (line.startsWith("{")) return JSON.parse(line.replace(/:\s*(NaN|-?Infinity)\s*(?=[,}])/g, ':"$1"'));
  } catch {
    // Worded below.
  }
  throw new InputError(
    `expected a JSON object or one of ${words.join(", ")}, found ${JSON.stringify(line.slice(0, 80))}.`,
  );
}
