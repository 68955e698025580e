// node calls.mjs NAME SIZE: the jobs that need the library, for an injected clock or an environment of their own.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { Random } from "../../../dist/src/core/random.js";
import * as reins from "../../../dist/src/index.js";
import { writeSwings } from "./inputs.mjs";
import { handCalibration } from "./virtual-servos.mjs";
import { SteppedClock } from "../stepped-clock.mjs";
import { instantDriver, refuseFault } from "../twelve-joints.mjs";

/** Noise of HalfCheetah's sizes, which costs almost nothing to step. */
async function openNoise(copies) {
  const space = (size) => ({
    names: Array.from({ length: size }, (_, at) => `x${at}`),
    units: Array(size).fill(""),
    low: Array(size).fill(-1),
    high: Array(size).fill(1),
  });
  const random = new Random(0);
  const observe = () => new Float32Array(17 * copies).map(() => random.uniform(-1, 1));
  const [rewards, outcomes] = [new Float32Array(copies), new Uint8Array(copies)];
  const spaces = { observation: space(17), action: space(6) };
  return {
    spec: { name: "noise", source: { kind: "noise" }, copies, ...spaces, periodSeconds: null, versions: {} },
    reset: async () => observe(),
    step: async () => ({ observations: observe(), rewards, outcomes, successes: null }),
    save: async () => Uint8Array.of(0),
    async restore() {},
    async close() {},
  };
}

async function whileServingNoise(listen, use) {
  const serving = await reins.serve(openNoise, { listen });
  process.env.REINS_TOKEN = serving.token;
  await use(serving.url).finally(serving.close);
}

async function drive(start, joints) {
  const clock = new SteppedClock();
  refuseFault(await clock.finish(await start({ robot: "robot.yaml", driver: instantDriver(joints), clock })));
}

/** Half a minute of new targets for every joint on every tick, as a program or a leader arm gives them. */
async function steer(start, joints) {
  const clock = new SteppedClock();
  const options = { robot: "robot.yaml", driver: instantDriver(joints), clock, durationSeconds: 30, out: "taught" };
  const run = await start(options);
  const names = Array.from({ length: joints }, (_, at) => `joint${at}`);
  const tick = clock.tick.bind(clock);
  clock.tick = () => {
    run.setTargets(Object.fromEntries(names.map((name) => [name, 0.1 * Math.sin(clock.seconds)])));
    tick();
  };
  refuseFault(await clock.finish(run));
}

const calls = {
  calibrate: (servos) => reins.calibrate(handCalibration(servos)),
  async service() {
    const options = { robot: "robot.yaml", driver: instantDriver(6), state: "state", listen: "127.0.0.1:0" };
    const service = await reins.startService("policy.onnx", options);
    await new reins.ServiceClient(service).swapPolicy("policy.onnx");
    service.end();
    await service.finished;
  },
  teleop: (joints) => steer(reins.startTeleoperation, joints),
  record: (joints) => steer(reins.startRecording, joints),
  fill: (steps) =>
    whileServingNoise(0, (env) => {
      const experiment = { env, steps, copies: 250, sac: { randomSteps: steps }, evaluation: { episodes: 0 } };
      return reins.train(experiment, { out: "run", device: "cpu", threads: 1 });
    }),
  async resume() {
    // A run goes back to the address that it began with.
    const { env } = parse(readFileSync("run/config.yaml", "utf8"));
    await whileServingNoise(new URL(env).port, () => reins.resume("run", { device: "cpu" }));
  },
  run: (joints) => drive((options) => reins.startRun("run/policy.onnx", { ...options, durationSeconds: 60 }), joints),
  async serve(copies) {
    const { url, token, close } = await reins.serve("Pendulum-v1", { listen: 0 });
    const environment = await reins.openServed(url, { token, copies });
    await environment.reset([...Array(copies).keys()]);
    for (let step = 0; step < 100; step++) await environment.step(new Float32Array(copies));
    await environment.close();
    await close();
  },
  write: (minutes) => writeSwings("recording", { joints: 6, seconds: 60 * minutes }),
  read() {
    for (const episode of reins.readRecording("recording")) for (const _tick of episode.ticks());
  },
  replay: () => drive((options) => reins.startReplay("recording", options), 6),
};

await calls[process.argv[2]](Number(process.argv[3]));
