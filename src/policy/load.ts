import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError, messageOf } from "../core/errors.js";
import type { Policy } from "../core/policy.js";
import { decodePolicy } from "./file.js";

const mostMebibytes = 512;
export const mostPolicyBytes = mostMebibytes * 2 ** 20;

/** Reads a policy file, or a run folder's latest policy, and checks it against its test vectors. */
export async function loadPolicy(path: string): Promise<Policy> {
  const file = await readPolicyFile(path);
  return decodePolicy(file.bytes, file.path);
}

export async function readPolicyFile(path: string): Promise<{ path: string; bytes: Uint8Array }> {
  const refuse = (error: unknown): never => {
    throw new InputError(`Cannot read the policy: ${messageOf(error)}`);
  };
  const status = await stat(path).catch(refuse);
  if (status.isDirectory()) return readPolicyFile(join(path, "policy.onnx"));
  if (!status.isFile() || status.size > mostPolicyBytes) {
    throw new InputError(`${path} is not a policy: a policy is a plain file of at most ${mostMebibytes} MiB.`);
  }
  return { path, bytes: await readFile(path).catch(refuse) };
}
