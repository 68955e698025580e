import { readFileSync, statSync } from "node:fs";
import { InputError, messageOf } from "../core/errors.js";

function readAs<Contents>(path: string, maxBytes: number, decode: (bytes: Buffer) => Contents): Contents {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > maxBytes) throw new Error(`it has ${stats.size} bytes, and the limit is ${maxBytes}`);
    return decode(readFileSync(path));
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new InputError(`${path}: cannot be read: ${missing ? "there is no such file" : messageOf(error)}.`);
  }
}

/** The contents of a file that the user named. Throws an `InputError` that says why if they cannot be had. */
export function readInput(path: string, maxBytes: number): Buffer {
  return readAs(path, maxBytes, (bytes) => bytes);
}

export function readInputText(path: string, maxBytes: number): string {
  return readAs(path, maxBytes, (bytes) => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
}
