// Resident memory of a real run on Humanoid, with small networks so that replay fills quickly. Checkpoints are included.
import { execFileSync } from "node:child_process";
import { inScratchFolder } from "../harness.mjs";

const [observations, actions] = [348, 17];
const [warm, capacity, steps] = [20_000, 100_000, 200_000];

// In a process of its own, so that nothing left by another case is counted.
const script = `
import { train } from ${JSON.stringify(new URL("../../../dist/src/index.js", import.meta.url).href)};
const resident = {};
const sac = { hidden: [32, 32], batchSize: 32, updatesPerStep: 0.05, nStep: 1, replayCapacity: ${capacity} };
await train({ env: "Humanoid-v5", steps: ${steps}, sac, evaluation: { episodes: 0 }, checkpointSeconds: 5 }, {
  out: process.argv[1],
  onProgress: ({ steps }) => void (steps % ${warm} === 0 && (resident[steps] = process.memoryUsage.rss() / 2 ** 20)),
});
console.log(JSON.stringify(resident));`;

export default async function memory() {
  const output = await inScratchFolder((folder) =>
    execFileSync(process.execPath, ["--input-type=module", "-e", script, folder]),
  );
  const resident = JSON.parse(output.toString());
  const raw = ((capacity - warm) * (2 * observations + actions + 2) * 4) / 2 ** 20;
  const grown = resident[capacity] - resident[warm];
  const common = { unit: "MiB", atMost: 1.1 };
  return [
    {
      ...common,
      name: "Memory taken by 80,000 Humanoid transitions",
      ours: grown,
      peer: "Their float32 size",
      theirs: raw,
    },
    {
      ...common,
      name: "Memory 100,000 steps after replay is full",
      ours: resident[steps],
      peer: "When it filled",
      theirs: resident[capacity],
      atMost: 1.02,
    },
  ];
}
