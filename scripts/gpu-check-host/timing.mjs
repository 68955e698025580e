import { startUpdates } from "../bench/engine-updates.mjs";
import { inTurns, startPeer } from "../bench/harness.mjs";

const peers = [
  { script: "torch_update", peer: "PyTorch with CUDA graphs", onCpu: "PyTorch, eager on the CPU", atLeast: 2 },
  { script: "jax_update", peer: "Jitted JAX", onCpu: "Jitted JAX on the CPU" },
];

/** Times plain SAC on HalfCheetah's sizes, in turns with each peer. Rejects, after the rest, if a peer does not start. */
export async function timeUpdates(engine, { hidden, batch }, { device, python }, addRow) {
  const settings = { observations: 17, actions: 6, hidden, batch };
  const onGpu = device === "gpu";
  // Naming the platform makes JAX fail where it would fall back to the CPU. It would also take most of the memory.
  const env = onGpu ? { JAX_PLATFORMS: "cuda", XLA_PYTHON_CLIENT_PREALLOCATE: "false" } : undefined;
  const sides = [await startUpdates(engine, settings)];
  try {
    const [started, failures] = [[], []];
    for (const each of peers) {
      try {
        sides.push(await startPeer(each.script, { ...settings, device: onGpu ? "cuda" : "cpu" }, { python, env }));
        started.push(each);
      } catch (error) {
        failures.push(error.message);
      }
    }
    const measurements = sides.map((side) => () => side.measure());
    const [ours, ...theirs] = await inTurns(measurements, 3);
    const row = { name: `${hidden.length}×${hidden[0]}, batch ${batch}`, unit: "updates/s", ours };
    for (const [index, { peer, onCpu, atLeast }] of started.entries()) {
      addRow({ ...row, theirs: theirs[index], ...(onGpu ? { peer, atLeast } : { peer: onCpu }) });
    }
    const outcome = `${ours.toPrecision(4)} updates/s`;
    if (failures.length > 0) throw new Error([`${outcome}.`, ...failures].join(" "));
    return outcome;
  } finally {
    for (const side of sides) await side.close();
  }
}
