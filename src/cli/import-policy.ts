import type { Command } from "commander";
import { InputError } from "../core/errors.js";
import { printResult, report } from "./flags.js";

export interface PolicyImportFlags {
  readonly env?: string;
  readonly vecNormalize?: string | false;
  readonly python?: string;
  readonly out?: string;
  readonly json?: boolean;
}

export function addPolicyImportFlags(command: Command): void {
  command
    .option("--env <id|file>", "policy: what it is for, as a Gymnasium id or a YAML file with a robot and a task")
    .option("--vec-normalize <file>", "policy: the statistics that VecNormalize saved (default: looked for beside it)")
    .option("--no-vec-normalize", "policy: it was trained without VecNormalize")
    .option("--python <path>", "policy: your own Python for the Gymnasium environment");
}

export function namesPolicy(path: string, flags: PolicyImportFlags): boolean {
  return flags.env !== undefined || /\.(zip|onnx|pt|pth)$/i.test(path);
}

export async function runPolicyImport(path: string, flags: PolicyImportFlags): Promise<void> {
  const { env } = flags;
  if (env === undefined) {
    throw new InputError("Say what the policy is for: --env GYMNASIUM_ID, or --env FILE.yaml with a robot and a task.");
  }
  const { importPolicy } = await import("../workflows/import-policy.js");
  const result = await importPolicy(path, { ...flags, env, report });
  const lines = [
    `Observes, in order: ${result.observations.join(", ")}`,
    `Acts on, in order: ${result.actions.join(", ")}`,
    `Wrote ${result.policy} for ${result.name}. Score it with \`reins eval\` before it moves a robot.`,
  ];
  printResult(flags, result, lines.join("\n"));
}
