// node scripts/soak-recording.mjs [SECONDS]: records 12 moving joints at 1 kHz, by default for ten minutes, and
// checks that the file holds every tick and that memory stays flat.
import { statSync } from "node:fs";
import { median } from "../dist/src/core/numbers.js";
import { readRecording } from "../dist/src/store/recording/folder.js";
import { startRecording } from "../dist/src/workflows/record.js";
import { inScratchFolder } from "./bench/harness.mjs";
import { instantDriver, refuseFault, twelveJoints } from "./bench/twelve-joints.mjs";

const durationSeconds = Number(process.argv[2] ?? 600);
const mostGrowthMegabytes = 10;

await inScratchFolder(async (out) => {
  const robot = twelveJoints(1000);
  const run = await startRecording({ robot, driver: instantDriver(), out, durationSeconds });
  const megabytes = [];
  const timer = setInterval(() => {
    const angle = megabytes.push(process.memoryUsage.rss() / 1e6) % 2 ? 1 : -1;
    run.setTargets(Object.fromEntries(robot.joints.map(({ name }) => [name, angle])));
  }, 1000);
  const result = await run.finished.finally(() => clearInterval(timer));
  refuseFault(result);

  const episodes = readRecording(out);
  let stored = 0;
  for (const _tick of episodes[0].ticks()) stored++;
  const tenth = Math.ceil(megabytes.length / 10);
  const [early, late] = [megabytes.slice(tenth, 2 * tenth), megabytes.slice(-tenth)].map(median);
  const { ticks, missedDeadlines, latenessUs, recording } = result;
  const fileMegabytes = statSync(episodes[0].path).size / 1e6;
  console.log({
    ticks,
    stored,
    ...recording,
    missedDeadlines,
    latenessUs,
    fileMegabytes,
    memoryMegabytes: { early, late },
  });
  if (stored !== ticks || recording.error || late - early > mostGrowthMegabytes) process.exitCode = 1;
});
