import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { type Entry, fromBufferPromise } from "yauzl";
import { messageOf } from "../../core/errors.js";
import { mostPolicyBytes } from "../load.js";

const mostEntries = 10_000;

export interface Zip {
  readonly names: readonly string[];
  read(name: string): Promise<Buffer>;
}

function damaged(error: unknown): never {
  throw new Error(`the zip is cut short or corrupt (${messageOf(error).replace(/\.$/, "")})`, { cause: error });
}

export async function openZip(bytes: Buffer): Promise<Zip> {
  const zip = await fromBufferPromise(bytes, { lazyEntries: true }).catch(damaged);
  if (zip.entryCount > mostEntries) throw new Error(`it holds ${zip.entryCount} files; the limit is ${mostEntries}`);
  const entries = new Map<string, Entry>();
  try {
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
  } catch (error) {
    damaged(error);
  }
  const size = [...entries.values()].reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (size > mostPolicyBytes) throw new Error(`it unpacks to ${size} bytes, and the limit is ${mostPolicyBytes}`);
  return {
    names: [...entries.keys()],
    async read(name) {
      const entry = entries.get(name);
      if (!entry) throw new Error(`it holds no "${name}"`);
      const contents = await zip.openReadStreamPromise(entry).then(buffer).catch(damaged);
      return crc32(contents) === entry.crc32 ? contents : damaged(`"${name}" fails its checksum`);
    },
  };
}
