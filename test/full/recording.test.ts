import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { packagePath } from "../../src/core/package.js";
import { readRecording } from "../../src/store/recording/folder.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { twoLink } from "../support/fake-robot.js";

const patience = { timeout: 100_000 };
const main = packagePath("dist/src/cli/main.js");
const recordArguments = ["record", "--robot", "arm.yaml", "--source", "stdin", "--out", "demos", "--json"];

function robotFolder(changes = {}) {
  const cwd = scratchFolder();
  const robot = { ...twoLink, driver: { type: "mujoco" }, deadlineSeconds: 10, ...changes };
  writeFileSync(join(cwd, "arm.yaml"), JSON.stringify(robot));
  return cwd;
}

/** Width, height and pixels, by ffmpeg's own decoders. */
function decode({ data }) {
  const ppm = execFileSync("ffmpeg", ["-v", "error", "-i", "-", "-f", "image2pipe", "-c:v", "ppm", "-"], {
    input: data,
  });
  const [header, width, height] = /^P6\s(\d+) (\d+)\s255\s/.exec(ppm.toString("latin1", 0, 30));
  return { size: [Number(width), Number(height)], pixels: ppm.subarray(header.length) };
}

/** The real ffmpeg, with its test pattern, stamped by the wall clock, in place of the device. */
function withPatternForDevice(folder) {
  const real = execFileSync("which", ["ffmpeg"], { encoding: "utf8" }).trim();
  const pattern = "testsrc=s=160x120:r=10,realtime,settb=1/1000000,setpts=RTCTIME";
  const script = `#!/bin/sh\n[ "$1" = -version ] && exec ${real} "$@"\nwhile [ "$1" != -map ]; do shift; done\nexec ${real} -v error -f lavfi -i ${pattern} "$@"\n`;
  writeFileSync(join(folder, "ffmpeg"), script, { mode: 0o755 });
  return { ...process.env, PATH: folder + delimiter + process.env.PATH };
}

/** Publishes a picture ten times a second, by a clock that began with it. Each picture ends in its number. */
async function startBridge() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  let count = 0;
  const timer = setInterval(() => {
    const stamp = {
      sec: 1 + Math.floor(performance.now() / 1000),
      nanosec: Math.floor(performance.now() % 1000) * 1e6,
    };
    const msg = {
      header: { stamp },
      format: "jpeg",
      data: Buffer.from([0xff, 0xd8, count++ % 256]).toString("base64"),
    };
    for (const client of server.clients) client.send(JSON.stringify({ op: "publish", topic: "/wrist", msg }));
  }, 100);
  onTestFinished(() => [clearInterval(timer), server.close()]);
  await once(server, "listening");
  return `ws://127.0.0.1:${server.address().port}`;
}

test("three kinds of camera are recorded beside the ticks, each with its own times", async () => {
  const { config, modelPath } = loadRobot(packagePath("configs/robots/so101.yaml"));
  const cameras = {
    scene: { type: "mujoco", camera: "front", size: [96, 64], rate: 5 },
    webcam: { type: "v4l2", device: "video0" },
    wrist: { type: "ros", topic: "/wrist", url: await startBridge() },
  };
  const cwd = robotFolder({ ...config.value, model: modelPath, cameras });
  const { child, finished } = startReins([...recordArguments, "--duration", "4"], {
    cwd,
    env: withPatternForDevice(cwd),
  });
  child.stdin.write('{"shoulder_pan": 1}\n');
  expect(await finished).toMatchObject({ status: 0, json: { recording: { episodes: 1, error: null } } });

  const [episode] = readRecording(join(cwd, "demos"));
  const [scene, webcam, wrist] = Object.keys(cameras).map((name) =>
    Array.from(episode.frames(name), (frame) => ({ ...frame, data: Buffer.from(frame.data) })),
  );
  for (const frames of [scene, webcam, wrist]) {
    const times = frames.map(({ seconds }) => seconds);
    expect([times.length > 2, times]).toEqual([true, times.toSorted((a, b) => a - b)]);
    expect([times[0] >= -1, times.at(-1) < 10]).toEqual([true, true]);
  }
  const [first, last] = [scene[0], scene.at(-1)].map(decode);
  expect([first.size, decode(webcam.at(-1)).size]).toEqual([
    [96, 64],
    [160, 120],
  ]);
  expect(first.pixels.equals(last.pixels)).toBe(false);
  expect(wrist.map(({ data }) => data[2])).toEqual(wrist.map((_, at) => (wrist[0].data[2] + at) % 256));
});

test("a camera that cannot be opened is named, and nothing is armed", async () => {
  const cwd = robotFolder({ cameras: { webcam: { type: "v4l2", device: "no-such-device", size: [64, 48], rate: 5 } } });
  const { status, stderr } = await reins(recordArguments, { cwd });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^reins: Cannot record camera "webcam".*No such file/)]);
});

test("a killed recording keeps its episode as cut, and replays", async () => {
  const cwd = robotFolder();
  const { child, output, finished } = startReins(recordArguments, { cwd });
  child.stdin.write('{"elbow": 1}\n');
  await expect.poll(() => output.stderr, patience).toContain("Recording episode-000000.mcap");
  const reached = () => readRecording(join(cwd, "demos"))[0].load().ticks.at(-1)?.applied[1];
  await expect.poll(reached, patience).toBe(1);
  child.kill("SIGKILL");
  await finished;
  expect([readRecording(join(cwd, "demos"))[0].outcome, reached()]).toEqual(["cut", 1]);

  const { status, json } = await reins(["replay", "demos", "--robot", "arm.yaml", "--json"], { cwd });
  expect([status, json.complete, json.trackingError[0]]).toEqual([
    0,
    true,
    { joint: "shoulder", unit: "rad", rms: 0, max: 0 },
  ]);
});

test("a disk that fills up cuts the episode, leaves control alone, and exits with 1", async () => {
  const cwd = robotFolder();
  const limited = ["-c", 'ulimit -f 12; exec "$@"', "bash", process.execPath, main, ...recordArguments];
  const child = spawn("bash", limited, { cwd });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
  child.stdin.write('{"elbow": 1}\n');
  await expect.poll(() => output.stderr, patience).toContain("Recording failed");
  child.stdin.end();
  expect([(await once(child, "close"))[0], JSON.parse(output.stdout).fault]).toEqual([1, null]);
  const [episode] = readRecording(join(cwd, "demos"));
  expect([episode.outcome, episode.load().ticks.length > 0, statSync(episode.path).size]).toEqual([
    "cut",
    true,
    12 * 1024,
  ]);
});

test("in a terminal, keys act at once and Ctrl-C still stops", async () => {
  const cwd = robotFolder();
  const command = `"${process.execPath}" "${main}" record --robot arm.yaml --source keyboard --out demos`;
  const child = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], { cwd });
  let screen = "";
  child.stdout.on("data", (text) => (screen += text));
  for (const [awaited, keys] of [
    ["Armed", "\r"],
    ["Recording", "q+"],
    ["a success", "\x03"],
  ]) {
    await expect.poll(() => screen, patience).toContain(awaited);
    child.stdin.write(keys);
  }
  expect([(await once(child, "close"))[0], screen]).toEqual([3, expect.stringContaining("received SIGINT")]);
  expect(readdirSync(cwd)).toEqual(["arm.yaml", "demos"]);
});
