import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
// Built, since the writer's thread starts many times faster without a compiler.
import { startRecording } from "../../dist/src/workflows/record.js";
import { startReplay } from "../../dist/src/workflows/replay.js";
import { startRun } from "../../dist/src/workflows/run.js";
import { Engaged } from "../../src/safety/verdict.js";
import { createTick } from "../../src/store/recording/episode.js";
import { readRecording, RecordingWriter } from "../../src/store/recording/folder.js";
import { EpisodeMarker } from "../../src/workflows/recording/episode-marker.js";
import { TickRing } from "../../src/workflows/recording/tick-ring.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { pointingPolicy, tipAt } from "./two-link-task.js";

function common(driver = new FakeDriver()) {
  const lines = [];
  const report = (line) => lines.push(line);
  return { robot: twoLink, arm: true, driver, clock: new FakeClock(), faultFolder: scratchFolder(), lines, report };
}

/** `typed` gives the input to write on each tick. */
async function record(typed, { driver, out = scratchFolder(), ...options } = {}) {
  const parts = { ...common(driver), input: new PassThrough(), out, ...options };
  parts.driver.onRead = (count) => {
    if (typed[count]) parts.input.write(typed[count]);
  };
  return { ...parts, ...(await (await startRecording(parts)).finished) };
}

describe("reins record", () => {
  test("starts on arming, and stores what was asked beside what the gate let through", async () => {
    const driver = new FakeDriver([0, 0], { bumper: 1 });
    driver.state.signals.get("bumper").values[0] = 7;
    const typed = { 5: '{"shoulder": 2}\n', 50: '{"goal": [3, 4], "elbow": 0.1}\n' };
    const { out, ticks, recording } = await record(typed, { driver, durationSeconds: 2, signals: { goal: [1, 2] } });
    const [episode] = readRecording(out);
    const { ticks: stored, final } = episode.load();
    expect(recording).toEqual({ folder: out, episodes: 1, droppedTicks: 0, error: null });
    expect(episode).toMatchObject({ outcome: "unmarked", header: { task: "Move two-link", robot: twoLink } });
    expect(stored.map(({ applied }) => [...applied])).toEqual(driver.writes.slice(1, ticks + 1));
    expect(stored[30]).toMatchObject({ seconds: expect.closeTo(0.6, 6), commander: "human" });
    expect([stored[30].requested[0], stored[30].velocity[0]]).toEqual([2, 1]);
    expect(stored[30].engaged[0]).toBe(Engaged.position | Engaged.velocity);
    expect([stored[30], final].map(({ signals }) => [...signals.goal, ...signals.bumper])).toEqual([
      [1, 2, 7],
      [3, 4, 7],
    ]);
    expect([final.seconds, ...final.position]).toEqual([expect.closeTo(2, 6), ...stored.at(-1).applied]);
  });

  test("marks, discards and redoes episodes, and adds to a folder", async () => {
    const words = ["success\nstart", "discard", "start", "failure", "start", "finish", "discard", "discard", "end"];
    const typed = Object.fromEntries(words.map((word, at) => [10 * (at + 1), `${word}\n`]));
    const { out, recording, lines } = await record(typed, { task: "Wave “hello”" });
    expect([recording.episodes, lines]).toEqual([2, expect.arrayContaining(["There is no episode to discard."])]);

    await record({ 10: "\r", 20: "+", 30: "\r", 40: " " }, { out, source: "keyboard" });
    expect(readdirSync(out)).toEqual([0, 1, 2, 3].map((number) => `episode-00000${number}.mcap`));
    expect(readRecording(out).map(({ outcome, header }) => [outcome, header.task])).toEqual([
      ["success", "Wave “hello”"],
      ["failure", "Wave “hello”"],
      ["success", "Move two-link"],
      ["unmarked", "Move two-link"],
    ]);

    const driver = new FakeDriver([0]);
    const other = record({}, { out, driver, robot: { ...twoLink, joints: twoLink.joints.slice(1) } });
    await expect(other).rejects.toMatchObject({ exitStatus: 2, message: expect.stringContaining("another kind") });
    expect(driver.calls).toEqual(["close"]);
  });

  test("keeps an episode that the gate stopped, as a failure", async () => {
    const { out, fault } = await record({ 20: '{"elbow": null}\n' });
    expect([fault.rule, readRecording(out)[0].outcome]).toEqual(["invalid command", "failure"]);
  });

  test("records nothing of a robot that may not move", async () => {
    const { out, lines } = await record({}, { arm: false, durationSeconds: 1 });
    expect([readdirSync(out), lines[0]]).toEqual([[], expect.stringContaining("Nothing is recorded without --arm")]);
  });

  test("leaves control alone when the disk fails, and says what failed", async () => {
    const parts = { ...common(), out: join(scratchFolder(), "demos"), durationSeconds: 2 };
    const recording = await startRecording(parts);
    rmSync(parts.out, { recursive: true });
    writeFileSync(parts.out, "");
    recording.setTargets({ elbow: 1 });
    expect(await recording.finished).toMatchObject({
      ticks: 100,
      fault: null,
      recording: { episodes: 0, error: expect.stringContaining("Could not write") },
    });
    expect(parts.driver.writes.at(-1)).toEqual([0, 1]);
  });
});

test("a disk that stalls for too long cuts the episode, and never leaves a hole in one", () => {
  const setup = { robot: { ...twoLink, rate: 1 }, signals: {} };
  const ring = new TickRing(setup);
  const writerSide = new TickRing(setup, ring.shared);
  const marker = new EpisodeMarker({ ring, signals: [], clock: new FakeClock(), startsOnArming: true });
  const gate = { command: { values: [0, 0] }, engaged: [0, 0] };
  const view = { state: new FakeDriver().state, requested: [0, 0], commander: "human", controlled: true, gate };
  const rows = [];
  for (let seconds = 0; seconds < 100; seconds++) {
    marker.ticked({ ...view, seconds });
    for (let kind; seconds >= 49 && (kind = writerSide.take());) rows.push([kind, writerSide.tick.seconds]);
  }
  expect(rows.filter(([kind]) => kind !== "tick")).toEqual([
    ["first", 0],
    ["cut", 27],
    ["first", 50],
  ]);
  expect(rows.map(([, seconds]) => seconds)).toEqual([...Array(100).keys()].filter((at) => at <= 27 || at >= 50));
  expect(marker.droppedTicks).toBe(23);
});

test("a policy's run is recorded one goal to an episode, with that goal and the task's verdict", async () => {
  const out = scratchFolder();
  await (
    await startRun(await pointingPolicy(), { ...common(), randomGoals: 2, seed: 1, record: out })
  ).finished;
  const episodes = readRecording(out);
  expect(episodes.map(({ outcome, header }) => [outcome, header.task])).toEqual([
    ["success", "point"],
    ["success", "point"],
  ]);
  for (const { ticks, final } of episodes.map((episode) => episode.load())) {
    expect([ticks.length, ticks[0].commander, ticks[0].signals.goal]).toEqual([200, "policy", final.signals.goal]);
    expect([...final.signals.goal]).toEqual(tipAt(final.position).map((metres) => expect.closeTo(metres, 1.7)));
  }
});

describe("reins replay", () => {
  /** The elbow swings near to its speed limit, and was measured where it had been told to be. */
  const swing = (seconds) => 0.5 * Math.cos(Math.PI * seconds);

  function writeEpisode(rate, { name = "elbow", angleAt = swing, lagSeconds = 0.02 } = {}) {
    const robot = { name: "one", rate, joints: [{ name, unit: "rad", mode: "position" }] };
    const setup = { robot, source: "test", measures: ["position"], signals: {}, cameras: [] };
    const folder = scratchFolder();
    const episode = new RecordingWriter(folder, setup, { durable: false }).startEpisode({
      task: "Swing",
      startedAtMs: 1e12,
    });
    const tick = createTick(setup);
    for (let count = 0; count <= 4 * rate; count++) {
      tick.seconds = count / rate;
      [tick.applied[0], tick.position[0]] = [angleAt(tick.seconds), angleAt(Math.max(0, tick.seconds - lagSeconds))];
      episode.addTick(tick);
    }
    episode.finish("unmarked", null);
    return folder;
  }

  test.each([30, 50, 200])("goes slowly to the first pose, and then follows an episode of %i Hz", async (rate) => {
    const parts = common(new FakeDriver([0.3, 0]));
    const { complete, trackingError, ticks } = await (await startReplay(writeEpisode(rate), parts)).finished;
    const { driver } = parts;
    const first = driver.writes.findLastIndex(([, elbow], at) => elbow === 0.5 && at < 100);
    expect(Math.max(...driver.speeds(1).slice(0, first))).toBeCloseTo(0.5, 6);
    expect([complete, ticks < 210, trackingError[0].joint]).toEqual([true, true, "elbow"]);
    expect(trackingError[0].max).toBeLessThan(0.01);
    expect(driver.writes.at(-1)).toEqual([0.3, expect.closeTo(0.5, 6)]);
  });

  test("keeps to the limits of the robot, never passes the recorded poses, and reports falling behind", async () => {
    const parts = common();
    const angleAt = (seconds) => (seconds < 1 ? 0 : 1);
    const { trackingError } = await (await startReplay(writeEpisode(50, { angleAt }), parts)).finished;
    expect(Math.max(...parts.driver.speeds(1))).toBeCloseTo(2, 6);
    expect(Math.max(...parts.driver.writes.map(([, elbow]) => elbow))).toBe(1);
    expect(trackingError[0].max).toBeGreaterThan(0.9);
  });

  test("refuses another robot's episode, or one that is not there, before it connects", async () => {
    const parts = common();
    await expect(startReplay(writeEpisode(50, { name: "knee" }), parts)).rejects.toThrow("moves knee (position, rad)");
    await expect(startReplay(writeEpisode(50), { ...parts, episode: 1 })).rejects.toThrow("episodes 0 to 0, and no 1");
    expect(parts.driver.readTimes).toEqual([]);
  });
});
