import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { packagePath } from "../../src/core/package.js";
import { decodeVideo } from "../../src/store/datasets/video.js";
import { readRecording } from "../../src/store/recording/folder.js";
import { exportRecording } from "../../src/workflows/export-dataset.js";
import { importDataset } from "../../src/workflows/import-dataset.js";
import { scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { colourOf, png, tasks, writeRecording } from "../support/recordings.mjs";

let python;
beforeAll(async () => {
  python = await pythonWith("datasets");
});

function peer(...args) {
  return JSON.parse(execFileSync(python, [packagePath("test/full/datasets_peer.py"), ...args], { encoding: "utf8" }));
}

/** The colour of each frame that ffmpeg finds. */
function colours(source, input?) {
  const output = "-vf format=rgb24,crop=1:1 -f rawvideo -".split(" ");
  return [...execFileSync("ffmpeg", ["-v", "error", ...source, ...output], { input })];
}

const jpeg = (rgb) =>
  execFileSync("ffmpeg", "-v error -f png_pipe -i - -q:v 2 -f mjpeg -".split(" "), { input: png(rgb) });
const range = (length) => Array.from({ length }, (_, at) => at);

test("Python's mcap and its ROS 2 decoder read a recording through its index", () => {
  const joints = [
    { name: "épaule", unit: "rad", mode: "position" },
    { name: "wheel", unit: "rad", mode: "velocity" },
  ];
  const [mixed] = writeRecording(scratchFolder(), { joints: joints.slice(1), episodes: 1 });
  expect(peer("read_recording", mixed).topics["/reins/applied"][0]).toMatchObject({ position: [], velocity: [-0.25] });

  const [path] = writeRecording(scratchFolder(), { names: ["épaule", "b"], rate: 20, ticks: 2, cameras: ["top"] });
  const { profile, topics, metadata, count } = peer("read_recording", path);
  expect([profile, count]).toEqual(["ros2", 14]);
  expect(metadata).toMatchObject({ "reins.episode": { task: tasks[0] }, "reins.end": { outcome: "success" } });
  expect(topics["/reins/joint_states"][2]).toEqual({
    header: { stamp: { sec: 1_800_000_000, nanosec: 100_000_000 }, frame_id: "" },
    name: ["épaule", "b"],
    position: [expect.closeTo(-0.28, 9), expect.closeTo(-0.18, 9)],
    velocity: [0.2, 0.2],
    effort: [],
  });
  expectClose(topics["/reins/requested"][0].position, [-0.22, -0.12], 1e-12);
  expect(topics["/reins/tick"][1]).toMatchObject({ commander: 1, engaged: [2, 0], load: [] });
  expect(topics["/reins/signals/goal"][0].data).toEqual([0, 0.5]);
  expect(topics["/reins/cameras/top/compressed"][1]).toEqual({
    header: { stamp: { sec: 1_800_000_000, nanosec: 60_000_000 }, frame_id: "top" },
    format: "png",
    data: png(colourOf(0, 1)).toString("hex"),
  });
});

test.each(["NONE", "ZSTD", "LZ4", "FILE"])(
  "a bag that Python wrote imports, with %s compression",
  async (compression) => {
    const [bag, out] = [scratchFolder(), scratchFolder()];
    const picture = png([1, 2, 3]);
    peer("write_bag", join(bag, "bag_0.mcap"), compression, picture.toString("hex"));
    await importDataset(bag, { out });
    const [episode] = readRecording(out);
    expect(episode.header.robot).toMatchObject({ rate: 100, joints: [{ name: "elbow" }, { name: "épaule" }] });
    const found = episode.load().ticks.map(({ seconds, position, velocity }) => [seconds, ...position, ...velocity]);
    expect(found).toEqual(range(200).map((tick) => [tick / 100, tick / 7, -1, 0.5, 0]));
    const frames = [...episode.frames("wrist_image_raw")];
    expect(frames.map(({ seconds }) => seconds)).toEqual([0.001, 0.501, 1.001, 1.501]);
    expect(picture.equals(frames[3].data)).toBe(true);
  },
);

test("after 60 episodes of a slow loop, every frame is within 0.1 ms of its time in the video", async () => {
  const [recording, out] = [scratchFolder(), scratchFolder()];
  writeRecording(recording, { episodes: 60, ticks: 7, achievedRate: 20, cameras: ["top"] });
  await exportRecording(recording, { out });
  const key = "observation.images.top";
  const video = join(out, `videos/${key}/chunk-000/file-000.mp4`);
  const probe = "-v error -show_entries packet=pts_time -of json".split(" ");
  const times = JSON.parse(execFileSync("ffprobe", [...probe, video], { encoding: "utf8" })).packets;
  const episodes = peer("read_table", join(out, "meta/episodes/chunk-000/file-000.parquet")).rows;
  const { rows, types } = peer("read_table", join(out, "data/chunk-000/file-000.parquet"));
  expect(types).toMatchObject({
    action: "list<element: float>",
    timestamp: "float",
    index: "int64",
    "next.done": "bool",
  });
  const wanted = rows.map((row) => episodes[row.episode_index][`videos/${key}/from_timestamp`] + row.timestamp);
  expect(rows).toHaveLength(600);
  expectClose(
    times.map(({ pts_time }) => Number(pts_time)),
    wanted,
    1e-4 / 20,
  );
  expectClose(
    colours(["-i", video]),
    rows.flatMap((row) => colourOf(row.episode_index, row.frame_index)),
    6 / 255,
    "",
    255,
  );
  expectClose(episodes[53][`stats/${key}/mean`].flat(2), [90 / 255, 120 / 255, 128 / 255], 0.02);
});

test("video survives export and import, with odd sizes, mixed formats and a blind episode", async () => {
  const [recording, dataset, out] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const image = (episode, frame) => {
    if (episode === 3) return { format: "jpeg", data: jpeg(colourOf(episode, frame)) };
    return episode === 1 ? null : { format: "png", data: png(colourOf(episode, frame), 65, 49) };
  };
  writeRecording(recording, { episodes: 4, ticks: 4, cameras: ["top"], image });
  expect(await exportRecording(recording, { out: dataset })).toMatchObject({ episodes: 3, cameras: ["top"] });
  expect(
    JSON.parse(readFileSync(join(dataset, "meta/info.json"), "utf8")).features["observation.images.top"].shape,
  ).toEqual([49, 65, 3]);
  await importDataset(dataset, { out });
  const input = Buffer.concat(
    readRecording(out).flatMap((episode) => [...episode.frames("top")].map(({ data }) => data)),
  );
  const expected = [0, 2, 3].flatMap((episode) => range(4).flatMap((frame) => colourOf(episode, frame)));
  expectClose(colours("-f mjpeg -i -".split(" "), input), expected, 6 / 255, "", 255);

  rmSync(join(dataset, "videos/observation.images.top/chunk-000/file-001.mp4"));
  await expect(importDataset(dataset, { out: scratchFolder() })).rejects.toThrow(/file-001.mp4 cannot be decoded/);
});

test.each([10, 30])("ffmpeg 7 gives each frame of a video at %i a second once", async (fps) => {
  const findFfmpeg = "import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe(), end='')";
  const ffmpeg = execFileSync(python, ["-c", findFfmpeg], { encoding: "utf8" });
  const video = join(scratchFolder(), "video.mp4");
  execFileSync("ffmpeg", [...`-v error -f lavfi -i testsrc=s=64x48:r=${fps}:d=3`.split(" "), video]);
  let frames = 0;
  for await (const _ of decodeVideo(ffmpeg, video, 1, fps)) frames++;
  expect(frames).toBe(2 * fps);
});

test("a long episode that follows another stays where LeRobot's float32 times find its frames", async () => {
  const [recording, out] = [scratchFolder(), scratchFolder()];
  const picture = { format: "png", data: png([1, 2, 3], 16, 16) };
  for (const ticks of [201, 990]) {
    writeRecording(recording, { episodes: 1, ticks, rate: 1, cameras: ["top"], image: () => picture });
  }
  await exportRecording(recording, { out, fps: 3 });
  const { rows } = peer("read_table", join(out, "meta/episodes/chunk-000/file-000.parquet"));
  const errors = rows.flatMap((row) => {
    const from = row["videos/observation.images.top/from_timestamp"];
    return range(row.length).map((frame) => Math.fround(from + Math.fround(frame / 3)) - Math.fround(from + frame / 3));
  });
  expect(rows).toHaveLength(2);
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(1e-4);
});

test.each([2, 4])("a camera's broken picture as frame %i of 5 does not shift the others", async (broken) => {
  const [recording, out] = [scratchFolder(), scratchFolder()];
  const pictures = range(5).map((frame) => jpeg(colourOf(0, frame)).subarray(0, frame === broken ? 100 : undefined));
  const image = (_, frame) => ({ format: "jpeg", data: pictures[frame] });
  writeRecording(recording, { episodes: 1, ticks: 5, cameras: ["top"], image });
  await exportRecording(recording, { out });
  const found = colours(["-i", join(out, "videos/observation.images.top/chunk-000/file-000.mp4")]);
  expectClose(
    found,
    range(5).flatMap((frame) => colourOf(0, frame === broken ? frame - 1 : frame)),
    6 / 255,
    "",
    255,
  );
});
