import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { installBlas } from "../../adapters/mujoco/index.js";
import { cpuEngine } from "../../src/engines/cpu/engine.js";
import { trace } from "../../src/graph/trace.js";
import { agent as sac } from "../../src/learn/sac.js";
import { sacSettingsSchema } from "../../src/learn/settings.js";
import { expectClose } from "../support/close.js";

// Made by scripts/make-sac-fixture.py.
const { cases } = JSON.parse(readFileSync(new URL("../fixtures/sac-updates.json", import.meta.url), "utf8"));

it.each(Object.keys(cases))("losses, gradients and new weights match PyTorch's to 1e-4: %s", async (name) => {
  const { sizes, settings, weights, updates } = cases[name];
  const agent = sac(sizes, sacSettingsSchema.parse(settings));
  const rows = settings.batchSize;
  const update = (state) => {
    const input = (variable) =>
      state.read({ name: variable, shape: [rows, updates[0].inputs[variable].length / rows] });
    const fields = ["observations", "actions", "rewards", "nextObservations", "discounts"];
    const batch = Object.fromEntries(fields.map((field) => [field, input(field)]));
    let draws = 0;
    const metrics = agent.updates.all({ ...state, uniform: () => input(`uniform${draws++}`) }, batch);
    for (const [metric, value] of Object.entries(metrics)) state.write({ name: metric, shape: [] }, value);
  };
  const engine = cpuEngine({ blasLibrary: await installBlas(), mostThreads: 2, leastWorkPerThread: 1 });
  const session = await engine(trace({ update }), 0);
  onTestFinished(() => session.close());
  const writeAll = (arrays) => Object.keys(arrays).forEach((key) => session.write(key, Float32Array.from(arrays[key])));

  writeAll(weights);
  const earlierMeans = new Map();
  for (const expected of updates) {
    writeAll(expected.inputs);
    await session.run(["update"], 0);
    for (const [variable, values] of Object.entries({ ...expected.losses, ...expected.weights })) {
      expectClose(await session.read(variable), values, 1e-4, variable, 0.1);
    }
    // Gradients are never stored, but Adam's running mean takes a tenth of each.
    for (const [variable, values] of Object.entries(expected.gradients)) {
      const mean = (await session.read(`adam.${variable}.mean`)).slice();
      const gradient = mean.map((value, index) => 10 * value - 9 * (earlierMeans.get(variable)?.[index] ?? 0));
      expectClose(gradient, values, 1e-4, `gradient of ${variable}`, 0.01);
      earlierMeans.set(variable, mean);
    }
  }
  expect(earlierMeans.size).toBeGreaterThanOrEqual(13);
});
