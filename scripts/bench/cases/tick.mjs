// One whole tick with no waiting: read, observe, act, gate, write, and the bookkeeping after it.
import { inTurns, rateOf, startPeer } from "../harness.mjs";
import { SteppedClock } from "../stepped-clock.mjs";
import { jointCount, refuseFault, startTwelveJoints } from "../twelve-joints.mjs";

export default async function tick() {
  const clock = new SteppedClock();
  const run = await startTwelveJoints(1000, { clock });
  const peer = await startPeer("sb3_loop", {
    observations: run.policy.spec.observation.names.length,
    joints: jointCount,
  });
  await clock.tickUntil(() => clock.seconds > 1);
  await rateOf(() => clock.tick());
  const [ours, theirs] = (await inTurns([() => rateOf(() => clock.tick()), () => peer.measure()])).map(
    (rate) => 1e6 / rate,
  );
  peer.close();

  run.end();
  refuseFault(await clock.finish(run));
  const row = { name: "Observation to command, 12 joints", unit: "µs", ours };
  return [
    { ...row, peer: "Python loop on Stable-Baselines3 `predict`", theirs, atMost: 0.1 },
    { ...row, peer: "the budget", theirs: 30, atMost: 1 },
  ];
}
