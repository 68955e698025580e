// node scripts/fine-tune.mjs [--out DIR] [--from RUN] [--steps N] [--seed S] [--goals N] [--set KEY=VALUE]...
// Trains the SO-101 to reach at 50 Hz in simulation. Then, on the virtual serial bus, slips a servo's horn and adds a
// payload, and scores the policy before and after fine-tuning it there in real time.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { Config } from "../dist/src/config/config.js";
import { packagePath } from "../dist/src/core/package.js";
import { loadPolicy, startRobotTraining, startRun, train } from "../dist/src/index.js";
import { findPoint, Kinematics } from "../dist/src/robot/model/kinematics.js";
import { readModel } from "../dist/src/robot/model/read.js";
import { resolveExperiment } from "../dist/src/workflows/experiment.js";

const slip = { joint: "shoulder_pan", radians: (10 * Math.PI) / 180 };
const payload = "100 g";

const text = { type: "string" };
const { values: flags } = parseArgs({
  options: { out: text, from: text, steps: text, seed: text, goals: text, set: { ...text, multiple: true } },
});
const { out = mkdtempSync(join(tmpdir(), "reins-fine-tune-")), steps = 4000, seed = 0, goals = 20, set = [] } = flags;
const report = console.error;
const readShipped = (...path) => Config.fromFile(packagePath("configs", ...path)).value;

function write(name, content) {
  mkdirSync(out, { recursive: true });
  writeFileSync(join(out, name), content);
  return join(out, name);
}

const shippedRobot = {
  ...readShipped("robots", "so101.yaml"),
  rate: 50,
  model: packagePath("configs/robots/so101.xml"),
};
const shipped = readShipped("experiments", "so101-reach.yaml");
const definition = readShipped("tasks", "so101-reach.yaml");
const robot = write("so101.yaml", JSON.stringify(shippedRobot));
const template = readFileSync(new URL("fine-tune/seen-reach.mjs", import.meta.url), "utf8");
const taskFile = write(
  "seen-reach.mjs",
  template.replace("definition = {}", `definition = ${JSON.stringify(definition)}`),
);
const experiment = {
  ...shipped,
  robot,
  task: definition,
  sac: { ...shipped.sac, discount: 0.97 },
  evaluation: { episodes: 0 },
};
const seenExperiment = { ...experiment, task: taskFile };

/**
 * Gives a process and its present children real-time priority, where that is allowed. Later children do not get it.
 * A main thread outranks the threads that compile and collect for it, and those of its children.
 */
function hasten(pid, priority = 30) {
  const children = spawnSync("ps", ["-o", "pid=", "--ppid", String(pid)], { encoding: "utf8" }).stdout?.match(/\d+/g);
  for (const child of children ?? []) hasten(child, priority - 5);
  const chrt = (...options) => spawnSync("chrt", ["--reset-on-fork", "--fifo", ...options, String(pid)]).status === 0;
  return chrt("--all-tasks", "--pid", "10") && chrt("--pid", String(priority));
}

/** Stands in for a camera, which sees the tip where it truly is. */
function watchTip(run) {
  const model = readModel(shippedRobot.model);
  const kinematics = new Kinematics(model, shippedRobot.joints);
  const site = findPoint(model, definition.tip);
  const slips = shippedRobot.joints.map(({ name }) => (name === slip.joint ? slip.radians : 0));
  const tip = [0, 0, 0];
  run.observe({
    ticked({ state }) {
      kinematics.update(state.position.map((measured, joint) => measured + slips[joint]));
      kinematics.place(site.body, site.position, 0, tip, 0);
      if (tip.every(Number.isFinite)) run.setSignals({ tip });
    },
  });
  return run.finished.then((result) => {
    if (result.fault) throw new Error(`The gate stopped the robot: ${result.fault.message}`);
    return result;
  });
}

const from =
  flags.from ??
  (await train(experiment, { out: join(out, "simulation"), steps: 200_000, threads: 1, seed: Number(seed), report }))
    .folder;

const changes = ["--offset", `${slip.joint} ${slip.radians}`, "--payload", payload];
const bus = spawn(
  process.execPath,
  [packagePath("dist/src/cli/main.js"), "sim", "--robot", robot, ...changes, "--json"],
  {
    stdio: ["pipe", "pipe", "inherit"],
  },
);
try {
  const [line] = await once(createInterface({ input: bus.stdout }), "line");
  const onBus = { robot: JSON.parse(line).robot, arm: true, taskFile, faultFolder: out };
  // The loop, the virtual bus and its simulator keep time. The learner, which starts later, gets what is left.
  const isRealTime = hasten(process.pid);
  const { source } = await resolveExperiment(seenExperiment, []);

  /** On goals that training never draws, the same ones each time. */
  async function score(path) {
    const policy = await loadPolicy(path);
    const options = { ...onBus, randomGoals: Number(goals), seed: Number(seed) + 1_000_000 };
    const { successRate } = await watchTip(await startRun({ ...policy, spec: { ...policy.spec, source } }, options));
    report(`${path} meets ${Math.round(100 * successRate)}% of ${options.randomGoals} goals.`);
    return successRate;
  }

  // More updates than the learner can make, so that it is never idle.
  const settings = ["sac.updatesPerStep=100"].concat(set);
  const before = await score(from);
  const options = {
    ...onBus,
    from,
    out: join(out, "robot"),
    steps: Number(steps),
    seed: Number(seed),
    set: settings,
    report,
  };
  const tuned = await watchTip(await startRobotTraining(seenExperiment, options));
  const after = await score(tuned.policy);
  const { updates, seconds, ticks, missedDeadlines, latenessUs } = tuned;
  const missedPercent = (100 * missedDeadlines) / (ticks + missedDeadlines);
  console.log(
    JSON.stringify({
      before,
      after,
      steps: tuned.steps,
      updates,
      seconds,
      missedDeadlines,
      missedPercent,
      latenessUs,
      isRealTime,
    }),
  );
} finally {
  bus.kill();
}
