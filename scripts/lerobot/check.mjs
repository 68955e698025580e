// node scripts/lerobot/check.mjs [export] [import]: checks both directions against the real LeRobot. Needs ffmpeg.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { exportRecording, importDataset, readRecording } from "../../dist/src/index.js";
import { armJoints, colourOf, positionAt, tasks, writeRecording } from "../../test/support/recordings.mjs";
import { inScratchFolder } from "../bench/harness.mjs";
import { leRobotRunner } from "./python.mjs";

/** The gripper's 0 to 100 spans -10 to 100 degrees. */
function inLeRobotUnits(radians, joint) {
  const degrees = (radians * 180) / Math.PI;
  return joint === 5 ? (degrees + 10) / 1.1 : degrees;
}

function assertNear(found, expected, tolerance) {
  const isNear = expected.every((value, at) => Math.abs(found[at] - value) <= tolerance);
  assert(isNear, `Expected ${expected.join(", ")}, found ${found.join(", ")}`);
}

async function checkExport(folder, run) {
  // The loop was asked for 30 ticks a second and managed 20, so 7 ticks span 10 frames.
  const [episodes, length] = [60, 10];
  writeRecording(join(folder, "recording"), { episodes, ticks: 7, achievedRate: 20, cameras: ["top", "wrist"] });
  await exportRecording(join(folder, "recording"), { out: join(folder, "export") });
  const { version, frames, names, training, episodesLeft } = run("load.py", join(folder, "export"));
  assert.equal(frames.length, episodes * length);
  assert.deepEqual(
    names,
    armJoints.map((joint) => `${joint}.pos`),
  );
  for (const [index, found] of frames.entries()) {
    const [episode, frame] = [Math.floor(index / length), index % length];
    const pose = (seconds, lead) =>
      armJoints.map((_, at) => inLeRobotUnits(positionAt(episode, at, seconds) + lead, at));
    assert.equal(found.task, tasks[episode % 2]);
    assert.equal(found["next.success"], frame === length - 1 && episode % 3 === 0);
    assertNear(found["observation.state"], pose(frame / 30, 0), 1e-4);
    assertNear(found.action, pose(Math.floor((2 * frame) / 3) / 20, 0.05), 1e-4);
    for (const camera of ["top", "wrist"])
      assertNear(found[`observation.images.${camera}`], colourOf(episode, frame), 6);
  }
  assert.equal(episodesLeft, episodes - 1);
  const losses = [...training.matchAll(/\bloss:(\S+)/g)].map(([, loss]) => Number(loss));
  assert(losses.length === 2 && losses.every(Number.isFinite), training);
  console.log(
    `LeRobot ${version} loaded ${frames.length} frames, edited them, and trained (losses ${losses.join(", ")}).`,
  );
}

async function checkImport(folder, run) {
  const { version, episodes } = run("write.py", join(folder, "theirs"));
  await importDataset(join(folder, "theirs"), { out: join(folder, "imported"), units: "deg" });
  const imported = readRecording(join(folder, "imported"));
  assert.equal(imported.length, episodes.length);
  for (const [index, { task, state, action, colours }] of episodes.entries()) {
    const { ticks } = imported[index].load();
    assert.equal(imported[index].header.task, task);
    assert.equal(ticks.length, state.length);
    for (const [frame, { position, applied }] of ticks.entries()) {
      assertNear(position.map(inLeRobotUnits), state[frame], 1e-4);
      assertNear(applied.map(inLeRobotUnits), action[frame], 1e-4);
    }
    for (const [camera, codec] of Object.entries({ top: "mjpeg", wrist: "png" })) {
      const input = Buffer.concat([...imported[index].frames(camera)].map(({ data }) => data));
      const decoding = `-v error -f image2pipe -c:v ${codec} -i - -vf format=rgb24,crop=1:1 -f rawvideo -`.split(" ");
      assertNear([...execFileSync("ffmpeg", decoding, { input })], colours.flat(), 6);
    }
  }
  console.log(`A dataset written by LeRobot ${version} imported with equal tasks, values and frames.`);
}

const checks = { export: checkExport, import: checkImport };
await inScratchFolder(async (folder) => {
  const run = await leRobotRunner(folder);
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(checks))
    await checks[name](folder, run);
});
