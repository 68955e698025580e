// The tensorflow engine's CPU build on one plain SAC update. JAX compiles with XLA too, so the ratio shows what the
// lowering and the calls cost, which carries over to a GPU.
import { tensorflowEngine } from "../../../dist/src/engines/tensorflow/engine.js";
import { setUp } from "../../../dist/src/workflows/setup.js";
import { startUpdates } from "../engine-updates.mjs";
import { inTurns, startPeer } from "../harness.mjs";

async function measure(hidden, batch) {
  const settings = { observations: 17, actions: 6, hidden, batch };
  const ours = await startUpdates(tensorflowEngine({ device: "cpu" }), settings);
  const sides = [ours, await startPeer("jax_update", settings)];
  const [ms, jaxMs] = (await inTurns(sides.map((side) => () => side.measure()))).map((rate) => 1000 / rate);
  for (const side of sides) await side.close();
  const name = `One update on tensorflow's CPU build, ${hidden.length}×${hidden[0]}, batch ${batch}`;
  return { name, unit: "ms", ours: ms, peer: "Jitted JAX", theirs: jaxMs, atMost: 1.2 };
}

export default async function tensorflow() {
  await setUp("tensorflow", { build: "cpu", report: console.error });
  return [await measure([256, 256], 256), await measure([512, 512, 512], 1024)];
}
