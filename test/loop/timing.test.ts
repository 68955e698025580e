import { expect, test } from "vitest";
import { SystemClock } from "../../src/robot/loop/clock.js";
import { Timing } from "../../src/robot/loop/timing.js";

test("lateness percentiles are never understated, and are within 1% of the true ones", () => {
  const timing = new Timing();
  for (let latenessUs = 1; latenessUs <= 10_000; latenessUs++) timing.add(latenessUs / 1e6, latenessUs % 2);
  const { ticks, missedDeadlines, latenessUs } = timing.summary();
  expect([ticks, missedDeadlines, latenessUs.max]).toEqual([10_000, 5000, 10_000]);
  for (const ratio of [latenessUs.p50 / 5000, latenessUs.p99 / 9900]) {
    expect(ratio).toBeGreaterThanOrEqual(1);
    expect(ratio).toBeLessThanOrEqual(1.011);
  }
});

test.each([-1, 0, 0.0005, 0.02])(
  "a wait of %f s never ends early, and lets pending work run first",
  async (seconds) => {
    const clock = new SystemClock();
    const deadline = clock.now() + seconds;
    let pendingRan = false;
    process.nextTick(() => (pendingRan = true));
    const woke = await new Promise((resolve) =>
      clock.wakeAt(deadline, () => resolve([clock.now() >= deadline, pendingRan])),
    );
    expect(woke).toEqual([true, true]);
  },
);
