import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { InputError, messageOf } from "../../core/errors.js";
import type { Sheet } from "../../monitor/page/content.js";
import { pageHtml } from "../../monitor/page/html.js";
import { replaceFile } from "../../store/atomic.js";

/** A slip of the hand must not put a report in place of a policy or an episode. */
export function reportPath(out: string): string {
  if (!/\.html?$/i.test(out)) throw new InputError(`A report's name must end in .html, unlike ${out}.`);
  return resolve(out);
}

/** Writes a page that needs no other file, and returns its size in bytes. */
export async function writeSheet(file: string, sheet: Sheet): Promise<number> {
  const html = pageHtml({ kind: "report", sheet });
  try {
    mkdirSync(dirname(file), { recursive: true });
    await replaceFile(file, html);
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error)}`);
  }
  return Buffer.byteLength(html);
}
