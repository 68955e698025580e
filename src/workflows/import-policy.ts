import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { readInput } from "../config/files.js";
import { InputError, messageOf } from "../core/errors.js";
import type { PolicySpec } from "../core/policy.js";
import { decodePolicy } from "../policy/file.js";
import { encodeForeign } from "../policy/import/foreign.js";
import { readOnnx } from "../policy/import/onnx.js";
import { readSb3 } from "../policy/import/sb3.js";
import type { NormalizationOptions } from "../policy/import/vec-normalize.js";
import { mostPolicyBytes } from "../policy/load.js";
import { parseRobotSource } from "../robot/source.js";
import { loadTask } from "../robot/tasks/load.js";
import { replaceFile } from "../store/atomic.js";
import { openEnvironment } from "./environments.js";
import { type Experiment, type ExperimentInput, resolveExperiment } from "./experiment.js";

export interface PolicyImportOptions extends NormalizationOptions {
  /** What the policy is for: a Gymnasium id, or an experiment (a file or an object) that names a robot and a task. */
  readonly env: string | ExperimentInput;
  /** A new file whose name ends in .onnx, or a folder for policy.onnx. By default the working folder. */
  readonly out?: string | undefined;
  readonly python?: string | undefined;
}

export interface PolicyImportResult {
  /** The path of the policy file. */
  readonly policy: string;
  readonly from: "stable-baselines3" | "onnx";
  readonly name: string;
  /** The names of the network's inputs and outputs, in order. */
  readonly observations: readonly string[];
  readonly actions: readonly string[];
}

async function specOf({ source, code }: Experiment, { python, report }: PolicyImportOptions): Promise<PolicySpec> {
  if (source.kind !== "robot") {
    const environment = await openEnvironment(source, { ...code, python, report, copies: 1 });
    await environment.close();
    return environment.spec;
  }
  const stored = parseRobotSource(source);
  const { name, observation, action } = await loadTask(stored, code.taskFile);
  return { name: `${stored.robot.name}/${name}`, source, observation, action, periodSeconds: 1 / stored.robot.rate };
}

/** A task's default is to read actions as speeds, which would send the joints of another tool's policy to their ends. */
function requireActionType({ source }: Experiment): void {
  const { task } = source as { task?: { definition?: { action?: { type?: string } } } };
  if (!task?.definition || task.definition.action?.type) return;
  throw new InputError(
    "The task must say what the network's actions mean. For Isaac Lab or MuJoCo Playground, " +
      'add "action: { type: offset, scale: ..., pose: ... }".',
  );
}

/** Turns a Stable-Baselines3 SAC zip or a feed-forward ONNX model into a policy file. It runs no code from either. */
export async function importPolicy(path: string, options: PolicyImportOptions): Promise<PolicyImportResult> {
  const { env, out = "", vecNormalize, report } = options;
  const refuse = (error: unknown): never => {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path} cannot be imported: ${messageOf(error)}.`, { cause: error });
  };
  const bytes = readInput(path, mostPolicyBytes);
  const from = bytes.toString("latin1", 0, 2) === "PK" ? "stable-baselines3" : "onnx";
  if (from === "onnx" && vecNormalize) throw new InputError("--vec-normalize is only for a Stable-Baselines3 zip.");
  const read = async () => (from === "onnx" ? readOnnx(bytes, path) : readSb3(bytes, path, options));
  const network = await read().catch(refuse);

  const policy = resolve(/\.onnx$/i.test(out) ? out : join(out, "policy.onnx"));
  if (existsSync(policy)) throw new InputError(`${policy} already exists. Name another place with --out.`);
  const experiment = await resolveExperiment(env, [], report);
  requireActionType(experiment);
  const spec = await specOf(experiment, options);
  let encoded: Uint8Array;
  try {
    encoded = encodeForeign(network, spec);
  } catch (error) {
    return refuse(error);
  }
  decodePolicy(encoded, `What was made of ${path}`);

  try {
    await mkdir(dirname(policy), { recursive: true });
    await replaceFile(policy, encoded);
  } catch (error) {
    throw new InputError(`Cannot write ${policy}: ${messageOf(error)}.`, { cause: error });
  }
  return { policy, from, name: spec.name, observations: spec.observation.names, actions: spec.action.names };
}
