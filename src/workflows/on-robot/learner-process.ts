// The learner's own process. However hard it works, and even if it crashes, the control loop keeps its time.
import { setImmediate, setTimeout } from "node:timers/promises";
import { InputError, messageOf, NonFiniteError } from "../../core/errors.js";
import { Learner } from "../../learn/learner.js";
import { Checkpoint } from "../../store/checkpoint.js";
import { RunFolder } from "../../store/run-folder.js";
import { chooseEngine } from "../engines.js";
import { demonstrationsFor } from "../train.js";
import { Experience } from "./experience.js";
import type { FromLearner, LearnerResult, LearnerSetup, Tally, ToLearner, Transition } from "./messages.js";
import { RobotRun, type RobotRunRecord } from "./robot-run.js";

const takeOverCapacity = 100_000;
const publishEveryMs = 500;
const idleMs = 5;

const waiting: Transition[] = [];
let isFinishing = false;

function tell(message: FromLearner): Promise<void> {
  // The loop's process may have been killed, and what was learned must still be saved.
  return new Promise((resolve) => process.send!(message, () => resolve()));
}

const report = (text: string): void => void tell({ kind: "note", text });

async function startLearner(setup: LearnerSetup): Promise<{ learner: Learner; tally: Tally; capacity: number }> {
  const { experiment, spec, resumes, device, engine } = setup;
  const { settings, code } = experiment;
  const shown = resumes ? [] : await demonstrationsFor(experiment, { ...setup, report });
  const chosen = await chooseEngine({ device, engine, python: code.python, threads: settings.threads, report });
  const checkpoint = setup.checkpoint === undefined ? undefined : new Checkpoint(setup.checkpoint);
  try {
    const resumed = resumes ? (checkpoint!.about as RobotRunRecord).onRobot : undefined;
    const capacity = resumed?.capacity ?? shown.reduce((sum, { rewards }) => sum + rewards.length, takeOverCapacity);
    const learner = await Learner.start(spec, settings.sac!, chosen, settings.seed, {
      demonstrationCapacity: capacity,
    });
    if (resumed) {
      learner.restore(checkpoint!.load);
      return { learner, ...resumed };
    }
    if (checkpoint) learner.adopt(checkpoint.load);
    for (const demonstration of shown) learner.demonstrate(demonstration);
    await learner.clone();
    const randomSteps = !checkpoint && learner.actsAtRandom(0) ? settings.sac!.randomSteps : 0;
    return { learner, capacity, tally: { steps: 0, episodes: 0, takeOverSteps: 0, randomSteps } };
  } finally {
    checkpoint?.close();
  }
}

async function learn(run: RobotRun, learner: Learner, tally: Tally): Promise<void> {
  const { program, weights } = learner.explorer();
  const experience = new Experience(learner, tally, (episode) => run.addEpisode(episode));
  await tell({ kind: "started", start: { program, weights: await weights(), tally } });

  // Updates that are owed are made a step's worth at a time, so that new experience never waits long.
  let learnedSteps = tally.steps;
  let published = { updates: learner.updates, atMs: 0 };
  while (!isFinishing || waiting.length > 0) {
    for (const transition of waiting.splice(0)) experience.add(transition);
    if (learnedSteps < tally.steps) await Promise.all([learner.learn(++learnedSteps), setImmediate()]);
    else await setTimeout(idleMs);
    if (learner.updates > published.updates && performance.now() - published.atMs > publishEveryMs) {
      published = { updates: learner.updates, atMs: performance.now() };
      void tell({ kind: "weights", weights: await weights() });
    }
    await run.saveIfDue();
  }
  experience.finish();
}

async function serve(setup: LearnerSetup): Promise<LearnerResult> {
  const { learner, tally, capacity } = await startLearner(setup);
  const folder = setup.out === undefined ? RunFolder.next(setup.experiment.name) : new RunFolder(setup.out);
  return folder.whileLocked(async () => {
    if (!setup.resumes) folder.checkUnused();
    const run = await RobotRun.open(folder, setup, learner, { tally, capacity }, report);
    try {
      await learn(run, learner, tally);
    } catch (error) {
      if (!(error instanceof NonFiniteError)) await run.save().catch(() => {});
      throw error;
    }
    return run.close();
  });
}

// A terminal signals the whole job. The loop's process stops the robot first, and then has this one save and end.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"]) process.on(signal, () => {});
process.on("disconnect", () => (isFinishing = true));
process.on("message", (message: ToLearner) => {
  if (message.kind === "transition") waiting.push(message.transition);
  else if (message.kind === "finish") isFinishing = true;
  else {
    void serve(message.setup)
      .then(
        (result) => tell({ kind: "finished", result }),
        (error: unknown) => tell({ kind: "failed", text: messageOf(error), isBadInput: error instanceof InputError }),
      )
      .then(() => process.exit());
  }
});
