// From a new process to the first action of one 2×256 policy. Reins also connects to six virtual servos and arms them.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { median } from "../../../dist/src/core/numbers.js";
import { packagePath } from "../../../dist/src/core/package.js";
import { bundle } from "../../../dist/src/workflows/bundle.js";
import { importPolicy } from "../../../dist/src/workflows/import-policy.js";
import { pythonWith } from "../../python-tools.mjs";
import { inScratchFolder } from "../harness.mjs";

const [rate, rounds] = [50, 5];
const reins = packagePath("dist/src/cli/main.js");

/** The command ends its output with the time of its action and its peak memory. */
async function startUp(...command) {
  const startMs = Date.now();
  const { stdout } = await promisify(execFile)(command[0], command.slice(1));
  const [actedMs, mebibytes] = JSON.parse(stdout.trim().split("\n").at(-1));
  return { ms: actedMs - startMs, mebibytes };
}

async function measure(folder) {
  const [zip, robot, out] = ["sac.zip", "arm.yaml", "bundle"].map((name) => join(folder, name));
  const limits = { position: [-1.5, 1.5], velocity: 2, acceleration: 20 };
  const joints = [1, 2, 3, 4, 5, 6].map((id) => ({ name: `joint${id}`, id, ...limits }));
  writeFileSync(robot, JSON.stringify({ name: "arm", rate, driver: { type: "mujoco" }, joints }));
  const sb3 = [await pythonWith("peers"), packagePath("scripts/bench/peers/sb3_start.py"), zip];
  await startUp(...sb3);
  // The task has no start pose, so no slow move comes before the first action.
  const task = { name: "hold", seconds: 1, action: { type: "step" }, observe: ["position", "velocity", "command"] };
  const { policy } = await importPolicy(zip, { env: { robot, task }, out: folder });

  const servos = spawn(process.execPath, [reins, "sim", "--robot", robot, "--json"], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  try {
    const virtual = JSON.parse(String(await once(servos.stdout, "data"))).robot;
    await bundle(policy, { robot: virtual, out });
    const node = [process.execPath, "--require", packagePath("scripts/bench/first-action-probe.cjs")];
    const oneTick = ["--arm", "--duration", String(1 / rate), "--fault-dir", folder];
    const commands = [
      [...node, join(out, "run.js"), ...oneTick],
      [...node, reins, "run", policy, "--robot", virtual, ...oneTick],
      sb3,
    ];
    const results = commands.map(() => []);
    for (let round = 0; round < rounds; round++) {
      for (const [at, command] of commands.entries()) results[at].push(await startUp(...command));
    }
    const [ms, mebibytes] = ["ms", "mebibytes"].map((key) =>
      results.map((runs) => median(runs.map((run) => run[key]))),
    );
    const peer = "Stable-Baselines3 `load`, `predict`";
    const bundled = { name: "Start to first action, bundle", unit: "ms", ours: ms[0] };
    return [
      { ...bundled, peer, theirs: ms[2], atMost: 0.2 },
      { ...bundled, peer: "The budget", theirs: 300, atMost: 1 },
      { name: "A bundle's very first start", unit: "ms", ours: results[0][0].ms, peer, theirs: ms[2], atMost: 0.2 },
      { name: "Start to first action, `reins run`", unit: "ms", ours: ms[1], peer, theirs: ms[2], atMost: 0.2 },
      { name: "Peak memory, bundle", unit: "MiB", ours: mebibytes[0], peer, theirs: mebibytes[2], atMost: 0.333 },
    ];
  } finally {
    servos.kill();
  }
}

export default () => inScratchFolder(measure);
