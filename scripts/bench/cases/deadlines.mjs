// The real clock: how punctual the loop is at 1 kHz, and how little it costs at 50 Hz.
import { refuseFault, startTwelveJoints } from "../twelve-joints.mjs";

async function measure(rate, durationSeconds) {
  const { finished } = await startTwelveJoints(rate, { durationSeconds });
  const [startUsage, startMs] = [process.cpuUsage(), performance.now()];
  const result = await finished;
  const { user, system } = process.cpuUsage(startUsage);
  refuseFault(result);
  const corePercent = (100 * (user + system)) / 1000 / (performance.now() - startMs);
  console.error(`${rate} Hz:`, { ...result.latenessUs, missed: result.missedDeadlines, corePercent });
  return { ...result, corePercent };
}

export default async function deadlines() {
  const { corePercent } = await measure(50, 20);
  const { latenessUs } = await measure(1000, 60);
  const budget = { peer: "the budget", atMost: 1 };
  return [
    {
      name: "Lateness at 1 kHz for a minute, 99th percentile",
      unit: "µs",
      ours: latenessUs.p99,
      theirs: 100,
      ...budget,
    },
    { name: "Use of a core at 50 Hz", unit: "%", ours: corePercent, theirs: 5, ...budget },
  ];
}
