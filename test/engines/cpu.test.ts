import { installBlas } from "../../adapters/mujoco/index.js";
import { cpuEngine } from "../../src/engines/cpu/engine.js";
import { engineConformance } from "../support/engine-conformance.js";

for (const threads of [1, 2, 3]) {
  for (const blas of [true, false]) {
    engineConformance(
      `the cpu engine on ${threads} threads, ${blas ? "with" : "without"} a BLAS`,
      async () =>
        cpuEngine({ blasLibrary: blas ? await installBlas() : null, mostThreads: threads, leastWorkPerThread: 1 }),
      { firstSeed: 1000 * threads + (blas ? 500 : 0), graphs: Number(process.env.RANDOM_GRAPHS ?? 30) },
    );
  }
}
