import { rateOf } from "./harness.mjs";
import { plainUpdate } from "./plain-update.mjs";

/** As many as the peers make before they wait for the result. */
const updatesPerCall = 10;

/** Plain SAC updates on an engine, warmed up, with the `measure` and `close` of a peer. */
export async function startUpdates(engine, settings) {
  const { program, fill } = plainUpdate(settings);
  const session = await engine(program, 0);
  fill((name, values) => session.write(name, values));
  const graphs = Array(updatesPerCall).fill("all");
  let calls = 0;
  const update = async () => {
    await session.run(graphs, updatesPerCall * calls++);
    const [loss] = await session.read("metric.loss/critic");
    if (!Number.isFinite(loss)) throw new Error(`The critics' loss became ${loss}.`);
  };
  await update();
  return { measure: async () => updatesPerCall * (await rateOf(update)), close: () => session.close() };
}
