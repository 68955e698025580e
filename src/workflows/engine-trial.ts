// Each engine is timed in a process of its own, so that a driver which crashes, hangs, prints or keeps its memory does
// no harm to the run.
import { fork } from "node:child_process";
import { hash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { ReinsError } from "../core/errors.js";
import { cachePath, packagePath, reinsVersion } from "../core/package.js";
import { heaviestGraph } from "../engines/work.js";
import { nodesOf } from "../graph/graph.js";
import type { Node, Program } from "../graph/graph.js";
import { replaceFile } from "../store/atomic.js";
import type { Candidate } from "./engine-candidates.js";

export interface TrialRequest {
  /** Sent first, inputs before their users, so that a deep graph is not copied by deep recursion. */
  readonly nodes: readonly Node[];
  readonly program: Program;
  readonly candidate: Candidate;
}

export type TrialAnswer = { readonly updateMs: number } | { readonly failure: string };

const longestTrialMs = 180_000;

/** Milliseconds for one run of the heaviest graph. It is remembered, so later runs start at once and choose alike. */
export async function timeUpdate(candidate: Candidate, program: Program): Promise<number> {
  const { name, multiplyAdds } = heaviestGraph(program);
  const subject = JSON.stringify([reinsVersion, hostname(), candidate, [...program.variables], multiplyAdds]);
  const path = cachePath("timings", hash("sha256", subject).slice(0, 24));
  const remembered = Number(await readFile(path, "utf8").catch(() => ""));
  if (remembered > 0) return remembered;

  const graph = program.graphs.get(name)!;
  const alone = { variables: program.variables, graphs: new Map([[name, graph]]) };
  const answer = await inOwnProcess({ nodes: nodesOf(graph), program: alone, candidate });
  if ("failure" in answer) throw new ReinsError(answer.failure);
  // With a cache that cannot be written, the next run just measures again.
  await mkdir(dirname(path), { recursive: true })
    .then(() => replaceFile(path, String(answer.updateMs)))
    .catch(() => {});
  return answer.updateMs;
}

function inOwnProcess(request: TrialRequest): Promise<TrialAnswer> {
  const child = fork(packagePath("dist/src/workflows/engine-trial-process.js"), {
    execArgv: [],
    serialization: "advanced",
    stdio: "ignore",
    timeout: longestTrialMs,
    killSignal: "SIGKILL",
  });
  return new Promise((resolve) => {
    let answer: TrialAnswer | undefined;
    child.on("message", (message) => {
      answer = message as TrialAnswer;
      child.kill("SIGKILL");
    });
    child.on("error", ({ message }) => resolve({ failure: `Its trial did not start: ${message}` }));
    // Only now is the device's memory free again.
    child.on("exit", (status, signal) =>
      resolve(answer ?? { failure: `It crashed or hung in a trial (${signal ?? `status ${status}`}).` }),
    );
    child.send(request);
  });
}
