import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { McapIndexedReader, TempBuffer } from "@mcap/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { packagePath } from "../../src/core/package.js";
import { Episode } from "../../src/store/recording/episode-reader.js";
import { createTick } from "../../src/store/recording/episode.js";
import { readRecording, RecordingWriter } from "../../src/store/recording/folder.js";
import { scratchFolder } from "../support/cli.js";
import { colourOf, png, setupOf, startedAtMs, tasks, writeRecording } from "../support/recordings.mjs";

const start = { task: "Wave", startedAtMs };
const indexed = (path) => McapIndexedReader.Initialize({ readable: new TempBuffer(readFileSync(path)) });

/** A program that records until it is stopped. It prints its count of ticks now and then. */
function endlessRecorder(folder, step) {
  const library = JSON.stringify(packagePath("dist/src/store/recording"));
  return `
    const { RecordingWriter } = await import(${library} + "/folder.js");
    const { createTick } = await import(${library} + "/episode.js");
    const setup = ${JSON.stringify(setupOf())};
    const episode = new RecordingWriter(${JSON.stringify(folder)}, setup).startEpisode(${JSON.stringify(start)});
    const tick = createTick(setup);
    const add = () => (tick.position.fill(episode.ticks), episode.addTick(tick));
    ${step}`;
}

test("a recording of format version 1 still reads", () => {
  const [episode] = readRecording(packagePath("test/fixtures/recording-v1.mcap"));
  const { ticks, final } = episode.load();
  expect(episode.header).toEqual({ ...setupOf({ names: ["a", "b"], cameras: ["top"] }), task: tasks[0], startedAtMs });
  expect(episode.outcome).toBe("success");
  expect(ticks.map(({ seconds }) => seconds)).toEqual([0, 0.033333333]);
  expect([...ticks[1].engaged]).toEqual([2, 0]);
  expect(ticks[0]).toMatchObject({ commander: "human", signals: { goal: Float64Array.of(0, 0.5) } });
  expect([ticks[0].position[0], ticks[0].applied[0], ticks[0].requested[0]]).toEqual([-0.3, -0.25, -0.3 + 0.08]);
  expect(final.seconds).toBe(0.066666667);
  expect([...episode.frames("top")].map(({ seconds }) => seconds)).toEqual([0.006666667, 0.04]);
});

test("a tick reads back exactly, whatever its joints are called and however they are commanded", () => {
  const joints = [
    { name: "épaule 肩", unit: "rad", mode: "position", position: [-1, 1], velocity: 2 },
    { name: "wheel", unit: "rad", mode: "velocity" },
    { name: "ram", unit: "m", mode: "effort" },
  ];
  const setup = {
    ...setupOf({ joints, cameras: ["wrist cam", "wrist-cam"] }),
    measures: ["position", "effort", "load", "temperature"],
    signals: { "/cube/pose": 3, "cube.pose": 1, "2d": 1 },
  };
  const tick = createTick(setup);
  const filled = [
    tick.position,
    tick.effort,
    tick.load,
    tick.temperature,
    tick.applied,
    ...Object.values(tick.signals),
  ];
  filled.forEach((values, at) => values.forEach((_, index) => (values[index] = Math.PI * at - index / 7)));
  tick.requested.set([2, NaN, Infinity]);
  tick.engaged.set([1, 0, 514]);
  Object.assign(tick, { seconds: 86_400.000_001, commander: "policy" });
  const frame = { camera: "wrist-cam", seconds: -0.01, format: "png", data: Uint8Array.from(png(colourOf(0, 0))) };

  const folder = scratchFolder();
  const writer = new RecordingWriter(folder, setup).startEpisode(start);
  writer.addTick(tick);
  writer.addFrame(frame);
  writer.finish("failure", null);

  const [episode] = readRecording(folder);
  expect(episode.header).toEqual({ ...setup, ...start });
  expect(episode.load()).toEqual({ ticks: [tick], final: null });
  expect([[...episode.frames("wrist cam")], [...episode.frames("wrist-cam")]]).toEqual([[], [frame]]);
});

test("no tick stays unwritten for a second", () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const folder = scratchFolder();
  const writer = new RecordingWriter(folder, setupOf(), { durable: false }).startEpisode(start);
  for (let ticks = 1; ticks <= 40; ticks++) {
    writer.addTick(createTick(setupOf()));
    expect(readRecording(folder)[0].load().ticks.length).toBeGreaterThan(ticks - 10);
    vi.advanceTimersByTime(100);
  }
  writer.discard();
});

test("a file cut at any byte gives only whole ticks, and is marked as cut", () => {
  const folder = scratchFolder();
  const writer = new RecordingWriter(folder, setupOf(), { durable: false }).startEpisode(start);
  const tick = createTick(setupOf());
  const flushedSizes = [0, 1, 2].map((value) => {
    tick.applied.fill(value);
    writer.addTick(tick);
    writer.flush();
    return readFileSync(writer.path).length;
  });
  writer.finish("success", null);
  for (let size = readFileSync(writer.path).length - 1; size >= 0; size -= 7) {
    truncateSync(writer.path, size);
    const episode = Episode.open(writer.path);
    const applied = episode?.load().ticks.map((found) => found.applied[5]) ?? [];
    expect(episode?.outcome ?? "cut").toBe("cut");
    expect(applied).toEqual([0, 1, 2].slice(0, applied.length));
    expect(applied.length).toBeGreaterThanOrEqual(flushedSizes.filter((flushed) => flushed <= size).length);
  }
});

test("a killed recorder's episode is kept, and gets its index when the folder is next added to", async () => {
  const folder = scratchFolder();
  writeRecording(folder);
  const step = `for (let n = 0; n < 20; n++) add(); episode.flush(); add(); console.log(); setInterval(() => {}, 1e3);`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", endlessRecorder(folder, step)]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  const path = join(folder, "episode-000003.mcap");
  utimesSync(path, 0, 0);
  expect(new RecordingWriter(folder, setupOf()).earlierEpisodes).toBe(4);
  await expect(indexed(path), "a live recorder's file is left alone").rejects.toThrow(/magic/);

  child.kill("SIGKILL");
  await once(child, "close");
  // As a power cut can leave it.
  appendFileSync(path, Buffer.alloc(4096, 6));
  utimesSync(path, 0, 0);
  const before = readRecording(folder)[3].load();
  expect(before.ticks.length).toBeGreaterThanOrEqual(20);
  writeRecording(folder, { episodes: 1 });
  const episodes = readRecording(folder);
  expect(episodes.map(({ outcome }) => outcome)).toEqual(["success", "failure", "unmarked", "cut", "success"]);
  expect(episodes[3].load()).toEqual(before);
  expect((await indexed(path)).header.profile).toBe("ros2");
});

test("a write that the disk refuses is reported, and all that was flushed before is kept", () => {
  const folder = scratchFolder();
  const step = `
    try { for (;;) { add(); episode.flush(); } }
    catch (error) { console.log(JSON.stringify({ ticks: episode.ticks, name: error.name, message: error.message })); }`;
  const limited = ["-c", 'ulimit -f 40 && exec "$@"', "sh", process.execPath, "--input-type=module", "-e"];
  const failure = JSON.parse(spawnSync("sh", [...limited, endlessRecorder(folder, step)], { encoding: "utf8" }).stdout);
  expect(failure).toMatchObject({ name: "ReinsError", message: expect.stringMatching(/Could not write .*EFBIG/) });
  const [episode] = readRecording(folder);
  expect(episode.outcome).toBe("cut");
  expect(failure.ticks).toBeGreaterThan(5);
  expect(episode.load().ticks.length).toBeGreaterThanOrEqual(failure.ticks - 1);
});

test("a discarded episode leaves no file and no gap, and two recorders never share a file", () => {
  const folder = scratchFolder();
  const [first, second] = [0, 1].map(() => new RecordingWriter(folder, setupOf()));
  first.startEpisode(start).discard();
  expect(readdirSync(folder)).toEqual([]);
  const writers = [first, second, first].map((recording) => recording.startEpisode(start));
  expect(writers.map(({ path }) => basename(path))).toEqual([0, 1, 2].map((at) => `episode-00000${at}.mcap`));
  for (const writer of writers) writer.discard();
});

test("a folder with other joints or cameras is not added to", () => {
  const folder = scratchFolder();
  writeRecording(folder, { names: ["a"] });
  expect(() => new RecordingWriter(folder, setupOf({ names: ["b"] }))).toThrow(
    /joints a \(position, rad\), but found b/,
  );
  expect(() => new RecordingWriter(folder, setupOf({ names: ["a"], cameras: ["top"] }))).toThrow(/cameras none/);
});

test.each([
  [
    "a newer format",
    (bytes) => bytes.fill("7", bytes.indexOf("version") + 11, bytes.indexOf("version") + 12),
    /version 7/,
  ],
  ["a flipped bit", (bytes) => ((bytes[bytes.length >> 1] ^= 1), bytes), /is damaged/],
  ["a changed header", (bytes) => ((bytes[bytes.indexOf('"rate":') + 7] ^= 1), bytes), /fails its checksum/],
  ["an index that points nowhere", (bytes) => bytes.fill(255, bytes.length - 28, bytes.length - 20), /is damaged/],
  ["another kind of file", () => "a,b\n1,2\n3,4\n", /is not an MCAP file/],
])("%s is refused by name", (_, spoil, message) => {
  const [path] = writeRecording(scratchFolder(), { episodes: 1, ticks: 50 });
  writeFileSync(path, spoil(readFileSync(path)));
  const read = () => readRecording(path)[0].load();
  expect(read).toThrow(InputError);
  expect(read).toThrow(message);
});
