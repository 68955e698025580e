// One plain SAC update on HalfCheetah's sizes, with sampling from replay.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { installBlas } from "../../../dist/adapters/mujoco/index.js";
import { Blas } from "../../../dist/src/engines/cpu/blas.js";
import { compile } from "../../../dist/src/engines/cpu/compile.js";
import { cpuEngine } from "../../../dist/src/engines/cpu/engine.js";
import { link } from "../../../dist/src/engines/cpu/link.js";
import { Team } from "../../../dist/src/engines/cpu/team.js";
import { inTurns, rateOf, startPeer } from "../harness.mjs";
import { plainUpdate } from "../plain-update.mjs";

const [observations, actions] = [17, 6];
const mostThreads = availableParallelism();

/** The update's own BLAS calls on the same threads and arrays, with every loop and all barriers but one left out. */
async function productsAlone({ program, fill }, blasLibrary) {
  const { compiled: whole, memory } = compile(program, { blas: true, mostThreads });
  new Float32Array(memory.wasm.buffer).fill(0.01);
  fill((name, values) => memory.variable(name).set(values));
  const onlyProducts = (instructions) => [
    ...instructions.filter(({ kind }) => kind === "product"),
    { kind: "barrier" },
  ];
  const compiled = { ...whole, graphs: [whole.graphs[0].map(onlyProducts)] };
  const team = new Team(compiled.threads);
  const [run] = link(compiled, 0, { product: new Blas(blasLibrary, memory.wasm).product, barrier: team.barrier });
  const workers = Array.from({ length: compiled.threads - 1 }, (_, index) => {
    const workerData = { compiled, thread: index + 1, team: team.shared, blasLibrary };
    return new Worker(new URL("../../../dist/src/engines/cpu/worker.js", import.meta.url), { workerData });
  });
  await Promise.all(workers.map((worker) => once(worker, "message")));
  const runProducts = () => {
    team.start(0, 0);
    run(0);
  };
  return { measure: () => rateOf(runProducts), close: () => Promise.all(workers.map((worker) => worker.terminate())) };
}

async function measure(hidden, batch, { besideProducts = false } = {}) {
  const blasLibrary = await installBlas({ report: console.error });
  const update = plainUpdate({ observations, actions, hidden, batch });
  const session = await cpuEngine({ blasLibrary, mostThreads })(update.program, 0);
  update.fill((name, values) => session.write(name, values));
  let tick = 0;
  const graphs = ["all"];
  const ours = { measure: () => rateOf(() => session.run(graphs, tick++)), close: () => session.close() };
  await ours.measure();

  const sides = [ours, await startPeer("jax_update", { observations, actions, hidden, batch })];
  if (besideProducts) sides.push(await productsAlone(update, blasLibrary));
  const [ms, jaxMs, productsMs] = (await inTurns(sides.map((side) => () => side.measure()))).map((rate) => 1000 / rate);
  for (const side of sides) await side.close();
  const row = { name: `One update, ${hidden.length}×${hidden[0]}, batch ${batch}`, unit: "ms", ours: ms };
  const jax = { ...row, peer: "Jitted JAX", theirs: jaxMs, atMost: 1 };
  return besideProducts ? [{ ...row, peer: "Its products alone", theirs: productsMs, atMost: 1.3 }, jax] : [jax];
}

export default async function update() {
  return [
    ...(await measure([64, 64], 100)),
    ...(await measure([256, 256], 256, { besideProducts: true })),
    ...(await measure([512, 512, 512], 1024)),
  ];
}
