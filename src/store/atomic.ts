import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** Replaces a file such that, whenever the process or the power dies, the path holds all of the old or all of the new. */
export async function replaceFile(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
): Promise<void> {
  const partial = `${path}.partial`;
  try {
    await writeFile(partial, content, { flush: true });
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
  await rename(partial, path);
  const folder = await open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
