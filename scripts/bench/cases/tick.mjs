// One whole tick with no waiting: read, observe, act, gate, write, and the bookkeeping after it.
import { setImmediate } from "node:timers/promises";
import { inTurns, rateOf, startPeer } from "../harness.mjs";
import { jointCount, refuseFault, startTwelveJoints } from "../twelve-joints.mjs";

/** Each `tick()` jumps to the loop's next deadline. */
class SteppedClock {
  seconds = 0.5;
  deadline = 0.5;

  now() {
    return this.seconds;
  }

  wakeAt(seconds, wake) {
    this.deadline = seconds;
    this.wake = wake;
  }

  tick() {
    this.seconds = this.deadline;
    this.wake();
  }

  /** Ticks, letting the loop's own promises settle in between. */
  async tickUntil(isDone) {
    while (!isDone()) await setImmediate(this.tick());
  }
}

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

  let result;
  run.end();
  void run.finished.then((finished) => (result = finished));
  await clock.tickUntil(() => result);
  refuseFault(result);
  const row = { name: "Observation to command, 12 joints", unit: "µs", ours };
  return [
    { ...row, peer: "Python loop on Stable-Baselines3 `predict`", theirs, atMost: 0.1 },
    { ...row, peer: "the budget", theirs: 30, atMost: 1 },
  ];
}
