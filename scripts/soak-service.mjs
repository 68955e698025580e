// Runs `reins service` on the simulated SO-101 at 200 Hz, with the page open in Chromium, recording on, and ten policy
// swaps. Fails on a stop, a breach in the recording, a rate that is not kept, or growing memory.
// Usage: node scripts/soak-service.mjs [SECONDS]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { tsImport } from "tsx/esm/api";
import { parse, stringify } from "yaml";
import { median } from "../dist/src/core/numbers.js";
import { packagePath } from "../dist/src/core/package.js";
import { Random } from "../dist/src/core/random.js";
import { readRecording, ServiceClient } from "../dist/src/index.js";
import { encodePolicy } from "../dist/src/policy/file.js";
import { readModelFile } from "../dist/src/robot/model/read.js";
import { loadTask } from "../dist/src/robot/tasks/load.js";
import { loadRobot } from "../dist/src/workflows/drivers.js";
import { layeredNetwork } from "../test/support/layered-network.mjs";

const { launchChromium } = await tsImport("../test/support/browser.ts", import.meta.url);
const seconds = Number(process.argv[2] ?? 600);
const [rate, swaps, readingsPerSwap, mostGrowthMebibytes] = [200, 10, 10, 10];
const period = 1 / rate;
const folder = mkdtempSync(join(tmpdir(), "reins-soak-"));
const at = (name) => join(folder, name);
const shipped = (path) => parse(readFileSync(packagePath("configs", path), "utf8"));

const model = packagePath("configs/robots/so101.xml");
writeFileSync(at("robot.yaml"), stringify({ ...shipped("robots/so101.yaml"), rate, model }));
const { limits } = loadRobot(at("robot.yaml"));
const task = { definition: shipped("tasks/so101-reach.yaml") };
const source = { kind: "robot", version: 1, robot: limits, model: readModelFile(model), task, randomize: {} };
const { observation, action } = await loadTask(source);

/** Of the usual size, and untrained, so that it leans on every limit and each swap asks for a jump. */
function writePolicy(seed) {
  const random = new Random(seed);
  const sizes = [observation.names.length, 256, 256, action.names.length];
  const network = layeredNetwork(sizes, (layer) => random.normal(0, 2 / Math.sqrt(sizes[layer])));
  const spec = { name: "so101/reach", source, observation, action, periodSeconds: period };
  writeFileSync(at(`${seed}.onnx`), encodePolicy(spec, network, [new Float32Array(sizes[0]).fill(0.1)]));
  return at(`${seed}.onnx`);
}

/** A late tick may slow the robot at any rate, so acceleration is judged only amid ticks that were on time. */
function breachesOf(ticks, counts) {
  const angles = ticks.map((tick) => 2 * Math.PI * tick.seconds * rate);
  const sumOf = (part) => angles.reduce((sum, angle) => sum + part(angle), 0);
  const usual = Math.atan2(sumOf(Math.sin), sumOf(Math.cos));
  const isOnTime = (index) =>
    Math.cos(angles[index] - usual) > Math.cos((2 * Math.PI) / 16) &&
    Math.abs(ticks[index + 1]?.seconds - ticks[index].seconds - period) < period / 8;
  return ticks.flatMap((tick, index) => {
    const isRegular = index >= 3 && [0, 1, 2, 3].every((back) => isOnTime(index - back));
    counts.ticks++;
    counts.ticksJudgedForAcceleration += Number(isRegular);
    return limits.joints.flatMap(({ name, position, velocity, acceleration }, joint) => {
      const [now, last, earlier] = [0, 1, 2].map((back) => ticks[Math.max(0, index - back)].applied[joint]);
      const holds = {
        position: now >= position[0] - 1e-6 && now <= position[1] + 1e-6,
        velocity: Math.abs(now - last) <= velocity * period * 1.001,
        acceleration: !isRegular || Math.abs(now - 2 * last + earlier) <= acceleration * period ** 2 * 1.01,
      };
      return Object.keys(holds).flatMap((limit) => (holds[limit] ? [] : `${name} ${limit} at ${tick.seconds} s`));
    });
  });
}

async function soak(url, browser) {
  const client = new ServiceClient({ state: at("state") });
  const page = await browser.newPage();
  await page.goto(url);
  await client.order("arm");
  const [memory, startedMs] = [[], performance.now()];
  for (let swap = 1; swap <= swaps; swap++) {
    const readings = [];
    for (let reading = 1; reading <= readingsPerSwap; reading++) {
      const share = (swap - 1 + reading / readingsPerSwap) / swaps;
      await sleep(Math.max(0, startedMs + 1000 * seconds * share - performance.now()));
      const metrics = await (await fetch(`${url}/metrics`)).text();
      readings.push(Number(/^process_resident_memory_bytes\S* (\d+)/m.exec(metrics)[1]) / 2 ** 20);
      if (reading === 1) await client.swapPolicy(writePolicy(swap));
    }
    memory.push(Math.round(median(readings)));
    console.error(`Swap ${swap}: ${memory.at(-1)} MiB, ${(await client.status()).phase}`);
  }
  const { phase, fault, timing } = await client.status();
  const pageIsLive = /running/i.test(await page.locator("body").innerText());
  return { phase, fault, ...timing, pageIsLive, memory };
}

const flags = ["--robot", at("robot.yaml"), "--state", at("state"), "--record", at("recording"), "--ui", "--listen=0"];
const command = [packagePath("dist/src/cli/main.js"), "service", "run", writePolicy(0), ...flags];
const service = spawn(process.execPath, command, { stdio: ["ignore", "inherit", "pipe"] });
const closed = once(service, "close");
const listening = new Promise((resolve, reject) => {
  createInterface(service.stderr).on("line", (line) => {
    if (!line.includes('"level":"info"') || /disk|failed/.test(line)) console.error(line);
    if (line.includes('"event":"listening"')) resolve(JSON.parse(line).url);
  });
  closed.then(() => reject(new Error("The service ended.")), reject);
});

// The page is usually on another device, so here it gets only the time that the service leaves.
setPriority(19);
const browser = await launchChromium().catch((error) => (service.kill(), Promise.reject(error)));

try {
  const result = await listening.then((url) => soak(url, browser)).finally(() => (service.kill(), closed));
  const recorded = { ticks: 0, ticksJudgedForAcceleration: 0 };
  const breaches = readRecording(at("recording")).flatMap((episode) => breachesOf(episode.load().ticks, recorded));
  // Memory rises and falls by about 30 MiB over several minutes, so only its peaks show a trend.
  const growthMebibytes = Math.max(...result.memory.slice(swaps / 2)) - Math.max(...result.memory.slice(0, swaps / 2));
  const isRecorded = recorded.ticks > 0.95 * result.ticks && recorded.ticksJudgedForAcceleration > recorded.ticks / 2;
  const keptRate = result.ticks > 0.95 * seconds * rate;
  const isSound = result.phase === "running" && result.pageIsLive && isRecorded && keptRate && breaches.length === 0;
  const passed = isSound && growthMebibytes <= mostGrowthMebibytes;
  console.log(
    JSON.stringify({ passed, seconds, ...result, growthMebibytes, recorded, breaches: breaches.slice(0, 20) }),
  );
  process.exitCode = passed ? 0 : 1;
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
