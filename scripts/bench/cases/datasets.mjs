// Export beside LeRobot's writer on the same frames, and the memory that a million frames take. Needs ffmpeg.
// Reins is timed as a whole command that reads its frames from disk. LeRobot has started and holds them in memory.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { median } from "../../../dist/src/core/numbers.js";
import { packagePath } from "../../../dist/src/core/package.js";
import { Random } from "../../../dist/src/core/random.js";
import { writeRecording } from "../../../test/support/recordings.mjs";
import { leRobotRunner } from "../../lerobot/python.mjs";
import { inScratchFolder } from "../harness.mjs";

const ticks = 500;
const random = new Random(0);
const edit = ({ position }) => position.forEach((_, joint) => (position[joint] = random.uniform(0, 1)));
const reportPeak = "data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";

function reins(command, from, out, nodeFlags = []) {
  rmSync(out, { recursive: true, force: true });
  const startMs = performance.now();
  const args = ["--import", reportPeak, packagePath("dist/src/cli/main.js"), command, from, "--out", out];
  const output = execFileSync(process.execPath, [...nodeFlags, ...args], { encoding: "utf8" });
  return { seconds: (performance.now() - startMs) / 1000, mebibytes: Number(output.trim().split("\n").at(-1)) / 1024 };
}

function cameraImage(folder, count) {
  const source = `-v error -f lavfi -i testsrc2=640x480:30,noise=alls=6:allf=t -frames:v ${count} -q:v 4`;
  execFileSync("ffmpeg", [...source.split(" "), join(folder, "%04d.jpg")]);
  const images = readdirSync(folder).flatMap((name) => (name.endsWith(".jpg") ? readFileSync(join(folder, name)) : []));
  return (_, frame) => ({ format: "jpeg", data: images[frame] });
}

async function speedRows(folder) {
  const at = (name) => join(folder, name);
  const cases = [
    { name: "Export of 50,000 frames", episodes: 100, ticks, edit },
    { name: "Export with 640×480 video", episodes: 4, ticks: 150, cameras: ["top"], image: cameraImage(folder, 150) },
  ];
  const ours = cases.map((options, index) => {
    writeRecording(at(`recording-${index}`), { ...options, name: "so101" });
    return median([0, 1, 2].map(() => reins("export", at(`recording-${index}`), at(`export-${index}`)).seconds));
  });
  const theirs = (await leRobotRunner(folder))("rewrite.py", at("export-0"), at("export-1"));
  return cases.map(({ name, episodes, ticks: length }, index) => ({
    name,
    unit: "frames/s",
    ours: (episodes * length) / ours[index],
    peer: "LeRobot's writer",
    theirs: (episodes * length) / theirs[index],
    atLeast: 2,
  }));
}

function memoryRows(folder) {
  // Left alone, V8 lets garbage pile up over a long run. Under a cap, anything kept per frame ends the process.
  const cap = ["--max-old-space-size=64"];
  const [small, large] = [250_000, 1_000_000].map((frames) => {
    const [recording, dataset] = [join(folder, "long"), join(folder, "long-export")];
    rmSync(recording, { recursive: true, force: true });
    writeRecording(recording, { episodes: frames / ticks, ticks, edit });
    return { export: reins("export", recording, dataset, cap), import: reins("import", dataset, recording, cap) };
  });
  return ["export", "import"].map((command) => ({
    name: `Peak memory to ${command} a million frames with a 64 MiB heap (in ${large[command].seconds.toFixed(0)} s)`,
    unit: "MiB",
    ours: large[command].mebibytes,
    peer: "A quarter of them",
    theirs: small[command].mebibytes,
    atMost: 1.25,
  }));
}

export default () => inScratchFolder(async (folder) => [...(await speedRows(folder)), ...memoryRows(folder)]);
