import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { openPhysics, openScreen } from "../../adapters/mujoco/index.js";
import { adapterVenv, packagedFile } from "../../adapters/mujoco/venv.js";
import { open, turntable } from "../mujoco/support.js";
import { scratchFolder } from "../support/cli.js";

let ffmpeg;
beforeAll(async () => {
  ffmpeg = packagedFile(await adapterVenv("screen", {}), "imageio_ffmpeg/binaries", /^ffmpeg/);
});
afterEach(() => void vi.unstubAllEnvs());

const grey = (level, width = 33) => ({ width, height: 17, rgb: new Uint8Array(width * 17 * 3).fill(level) });

test.each(["HalfCheetah-v5", "Pendulum-v1"])("%s is drawn with no display", async (id) => {
  vi.stubEnv("DISPLAY", undefined);
  const environment = await open(id);
  await environment.reset([0]);
  const { width, height, rgb } = await environment.render(0);
  expect(rgb).toHaveLength(width * height * 3);
  expect(new Set(rgb).size).toBeGreaterThan(10);
});

test("each copy of a model is drawn as it is, the right way up", async () => {
  const physics = await openPhysics(turntable, { copies: 2 });
  onTestFinished(() => physics.close());
  const mocapPositions = Float64Array.of(0, 0.5, 0, 0, -0.5, 0);
  await physics.step({ controls: new Float64Array(2), substeps: 1, mocapPositions });
  // The camera looks down from 2 m with a view of 45°, so the ball is 0.25 / tan 22.5° = 60% of the way to the edge.
  const isRed = ({ width, height, rgb }, down) => rgb[3 * (Math.round(down * height) * width + width / 2)] > 100;
  const frames = [await physics.render(0), await physics.render(1)];
  expect(frames.flatMap((frame) => [isRed(frame, 0.2), isRed(frame, 0.8)])).toEqual([true, false, false, true]);
});

test("without working OpenGL the error gives the remedy", async () => {
  vi.stubEnv("MUJOCO_GL", "disable");
  const environment = await open("HalfCheetah-v5");
  await expect(environment.render(0)).rejects.toThrow(/apt install libegl1/);
});

test.each(["mp4", "mkv", "mov", "webm", "gif"])("a .%s video plays every frame at the right time", async (format) => {
  const video = join(scratchFolder(), "new folder", `-a:b é.${format}`);
  const screen = await openScreen({ video, periodSeconds: 0.5 });
  for (const level of [0, 255, 0]) await screen.show(grey(level));
  await screen.close();
  // Played at four frames a second, each appears twice.
  const decode = "-v error -vf fps=4,crop=2:2,scale=1:1 -f rawvideo -pix_fmt gray -".split(" ");
  const levels = execFileSync(ffmpeg, ["-i", video, ...decode]);
  expect([...levels].map((level) => level > 128)).toEqual([false, false, true, true, false, false]);
});

test("a video with no frames leaves an earlier file as it was", async () => {
  const folder = scratchFolder();
  const video = join(folder, "walk.mp4");
  writeFileSync(video, "earlier");
  await (await openScreen({ video, periodSeconds: 0.1 })).close();
  expect([readdirSync(folder), readFileSync(video, "utf8")]).toEqual([["walk.mp4"], "earlier"]);
});

test("a name that is not a video's is refused before anything runs", async () => {
  await expect(openScreen({ video: "policy.onnx", periodSeconds: 0.1 })).rejects.toThrow(/must end in one of .mp4/);
});

test("the window takes frames no faster than real time, and without a display points to --video", async () => {
  vi.stubEnv("DISPLAY", undefined).stubEnv("WAYLAND_DISPLAY", undefined);
  await expect(openScreen({ view: true, periodSeconds: 0.1 })).rejects.toThrow(/--video/);
  vi.stubEnv("DISPLAY", "none").stubEnv("SDL_VIDEODRIVER", "dummy");
  const screen = await openScreen({ view: true, periodSeconds: 0.1 });
  const startMs = performance.now();
  for (const level of [0, 100, 200, 255]) await screen.show(grey(level));
  expect(performance.now() - startMs).toBeGreaterThan(290);
  await screen.close();
});
