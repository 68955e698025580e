import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { packagePath } from "../../src/core/package.js";

const url = (path) => JSON.stringify(pathToFileURL(packagePath(path)));

// In a process of its own, with room enough that no collection can hide what was allocated.
const script = `
import { getHeapSpaceStatistics } from "node:v8";
import { installBlas } from ${url("dist/adapters/mujoco/index.js")};
import { cpuEngine } from ${url("dist/src/engines/cpu/engine.js")};
import { plainUpdate } from ${url("scripts/bench/plain-update.mjs")};
const update = plainUpdate({ observations: 5, actions: 2, hidden: [64, 64], batch: 32 });
const session = await cpuEngine({ blasLibrary: await installBlas(), mostThreads: 1 })(update.program, 0);
update.fill((name, values) => session.write(name, values));
const graphs = Array(1000).fill("all");
const used = () => getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_used_size;
const rounds = [0, 1, 2, 3].map((round) => {
  gc();
  const before = used();
  session.run(graphs, 1000 * round);
  return (used() - before) / graphs.length;
});
console.log(Math.min(...rounds));`;

it("an update allocates nothing", () => {
  const flags = ["--expose-gc", "--min-semi-space-size=64", "--input-type=module"];
  const bytesPerUpdate = Number(execFileSync(process.execPath, [...flags, "-e", script]));
  expect(bytesPerUpdate).toBeGreaterThanOrEqual(0);
  // The smallest object takes 16 bytes. Reading the statistics accounts for a few thousand in all.
  expect(bytesPerUpdate).toBeLessThan(12);
});
