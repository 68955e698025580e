import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { InputError, messageOf } from "../core/errors.js";

/** The contents of a file that the user named. Throws an `InputError` that says why if they cannot be had. */
export function readInput(path: string, maxBytes: number): Buffer {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > maxBytes) throw new Error(`it has ${stats.size} bytes, and the limit is ${maxBytes}`);
    return readFileSync(path);
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw new InputError(`${path}: cannot be read: ${missing ? "there is no such file" : messageOf(error)}.`);
  }
}

export function readInputText(path: string, maxBytes: number): string {
  const bytes = readInput(path, maxBytes);
  const text = new TextDecoder().decode(bytes);
  if (isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length;
  throw new InputError(`${path}:${line}: this is not UTF-8 text. Save the file as UTF-8.`);
}
