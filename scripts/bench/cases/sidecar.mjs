// Random actions, with resets included, through the sidecar and in Gymnasium's own process.
import { openGymnasium } from "../../../dist/adapters/mujoco/index.js";
import { Random } from "../../../dist/src/core/random.js";
import { inTurns, rateOf, startPeer } from "../harness.mjs";

const id = "HalfCheetah-v5";

async function measure(copies) {
  const peer = await startPeer("gymnasium_steps", { id, copies });
  const environment = await openGymnasium({ kind: "gymnasium", id, options: {} }, { copies, report: console.error });
  const random = new Random(0);
  const size = copies * environment.spec.action.names.length;
  const actions = Array.from({ length: 100 }, () => Float32Array.from({ length: size }, () => random.uniform(-1, 1)));
  const seed = () => random.below(2 ** 32);
  await environment.reset(Array.from({ length: copies }, seed));

  let steps = 0;
  async function step() {
    const { outcomes } = await environment.step(actions[steps++ % actions.length]);
    if (outcomes.some(Boolean)) await environment.reset(Array.from(outcomes, (ended) => (ended ? seed() : null)));
  }
  await rateOf(step);
  const [ours, theirs] = await inTurns([async () => copies * (await rateOf(step)), () => peer.measure()]);
  peer.close();
  await environment.close();
  return { name: `Sidecar, ${copies} × HalfCheetah`, unit: "steps/s", ours, peer: "Gymnasium in process", theirs };
}

export default async function sidecar() {
  return [await measure(1), { ...(await measure(16)), atLeast: 0.75 }];
}
