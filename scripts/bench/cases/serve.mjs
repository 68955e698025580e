// A simulation stepped through `reins serve` on this machine, and directly.
import { openEnvironment, openServed, serve } from "../../../dist/src/index.js";
import { inTurns, rateOf } from "../harness.mjs";

const id = "HalfCheetah-v5";

async function stepper(environment) {
  const { copies, action } = environment.spec;
  const [seeds, actions] = [[...Array(copies).keys()], new Float32Array(copies * action.names.length)];
  await environment.reset(seeds);
  async function step() {
    if ((await environment.step(actions)).outcomes[0]) await environment.reset(seeds);
  }
  return async () => copies * (await rateOf(step, 0.5));
}

export default async function served() {
  const { url, token, close } = await serve(id, { listen: 0 });
  const rows = [];
  for (const copies of [1, 16]) {
    const environments = [await openServed(url, { token, copies }), await openEnvironment(id, { copies })];
    const [ours, theirs] = await inTurns(await Promise.all(environments.map(stepper)));
    rows.push({ name: `Served, ${copies} × HalfCheetah`, unit: "steps/s", ours, peer: "Not served", theirs });
    for (const environment of environments) await environment.close();
  }
  await close();
  return rows;
}
