// Compiles one policy, checks that it can take the running one's place, and keeps it for the next start.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { parentPort, workerData } from "node:worker_threads";
import { InputError, messageOf } from "../../core/errors.js";
import type { Policy, PolicySpec } from "../../core/policy.js";
import { decodePolicy } from "../../policy/file.js";
import type { PortableNetwork } from "../../policy/network.js";
import { robotDifferences, spaceDifferences } from "../../robot/loop/preflight.js";
import { parseRobotSource, type TaskSource } from "../../robot/source.js";
import { replaceFile } from "../../store/atomic.js";
import type { SwapSetup } from "./messages.js";

export interface CheckSetup extends SwapSetup {
  readonly bytes: Uint8Array;
}

export type CheckResult =
  | ({ readonly network: PortableNetwork; readonly sha256: string } & Pick<Policy, "trainedRange">)
  | { readonly refusal: string };

/** These shape learning, and not what an observation or an action means. */
const freeKeys = ["name", "reward", "success"];
const timedRuns = 50;

function taskDifferences(running: TaskSource, offered: TaskSource): string[] {
  const [old, fresh] = [running, offered].map(
    (task) => ("code" in task ? { code: task.code } : { ...(task.definition as object) }) as Record<string, unknown>,
  );
  return Object.keys({ ...old, ...fresh })
    .filter((key) => !freeKeys.includes(key) && !isDeepStrictEqual(old[key], fresh[key]))
    .map((key) => `task: its ${JSON.stringify(key)} is not the running task's`);
}

/** The running task, model and gate stay, so the new policy must have been trained with the same. */
function misfits(spec: PolicySpec, { running, limits, allowTighterLimits }: SwapSetup): string[] {
  if (spec.source.kind !== "robot") return [`it is for ${spec.name}, not for a robot`];
  const [old, fresh] = [parseRobotSource(running.source), parseRobotSource(spec.source)];
  return [
    ...robotDifferences(fresh.robot, limits, allowTighterLimits),
    ...spaceDifferences("observation", spec.observation, running.observation),
    ...spaceDifferences("action", spec.action, running.action),
    ...taskDifferences(old.task, fresh.task),
    ...(old.model.xml === fresh.model.xml ? [] : ["model: it is not the running task's"]),
  ];
}

/** The best of several runs, since a busy machine is not the policy's fault. They also warm up its code. */
function checkSpeed(policy: Policy, rate: number): void {
  const observation = new Float32Array(policy.spec.observation.names.length);
  const action = new Float32Array(policy.spec.action.names.length);
  let bestMs = Infinity;
  for (let run = 0; run < timedRuns; run++) {
    const startedMs = performance.now();
    policy.act(observation, action);
    bestMs = Math.min(bestMs, performance.now() - startedMs);
  }
  if (bestMs > 500 / rate) {
    throw new InputError(`The new policy takes ${bestMs.toFixed(2)} ms, which is over half of a tick at ${rate} Hz.`);
  }
}

async function check(setup: CheckSetup): Promise<CheckResult> {
  const policy = decodePolicy(setup.bytes, "The new file");
  const differences = misfits(policy.spec, setup);
  if (differences.length > 0) throw new InputError(["The new policy does not fit:", ...differences].join("\n  "));
  checkSpeed(policy, setup.limits.rate);
  await replaceFile(setup.keptPath, setup.bytes);
  const { network, trainedRange } = policy;
  return { network, trainedRange, sha256: hash("sha256", setup.bytes) };
}

const result = await check(workerData as CheckSetup).catch((error: unknown) => ({ refusal: messageOf(error) }));
parentPort!.postMessage(result satisfies CheckResult);
