import { describe, expect, test } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { Random } from "../../src/core/random.js";
import { loadTask } from "../../src/robot/tasks/load.js";
import { TaskState } from "../../src/robot/tasks/state.js";
import { createTick } from "../../src/store/recording/episode.js";
import { readRecording, RecordingWriter } from "../../src/store/recording/folder.js";
import { readDemonstrations } from "../../src/workflows/demonstrations.js";
import { recordScripted } from "../../src/workflows/scripted-demonstrations.js";
import { pushCube } from "../../scripts/push-script.mjs";
import { scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { openSimulation, shippedSource, twoLinkExperiment } from "./support.js";

describe("the cube push", () => {
  test("puts the cube and its goal all over their region, at least 8 cm apart", async () => {
    const source = shippedSource("so101-push");
    const task = await loadTask(source);
    const state = new TaskState(task, source.robot);
    const directions = new Set();
    for (let seed = 0; seed < 300; seed++) {
      const random = new Random(seed);
      task.drawPose(state, random);
      task.drawGoals(state, random);
      task.supplyGoals(state);
      const [x, y] = [0, 1].map((axis) => state.signal("goal")[axis] - state.signal("cube")[axis]);
      expect(Math.hypot(x, y)).toBeGreaterThanOrEqual(0.08);
      directions.add(Math.floor(Math.atan2(y, x) / (Math.PI / 4)));
    }
    expect(directions.size).toBe(8);
  });

  test("leaves the cube where it is until it is touched, while the tip goes level at the speed asked", async () => {
    const source = shippedSource("so101-push", ["randomize={}"]);
    const { environment, hold, named } = await openSimulation(source);
    const first = named(await environment.reset([1]));
    const away = -Math.sign(first["tip.y"]);
    const seen = await hold([0, 0.5 * away], 8);
    expectClose([seen[7]["tip.change.x"], seen[7]["tip.change.y"]], [0, 0.1 * away], 0.015);
    for (const tick of seen) {
      expectClose([tick["tip.z"]], [0.024], 0.004);
      expectClose([tick["goalOffset.x"], tick["goalOffset.y"]], [first["goalOffset.x"], first["goalOffset.y"]], 1e-5);
      expect(tick).toMatchObject({ reward: 0, outcome: Outcome.running });
    }
  });

  test("scripted demonstrations read back as the steps that the simulation took", async () => {
    const source = shippedSource("so101-push");
    const taken = [];
    const script = (seen) => {
      taken.push({ observation: Object.values(seen), action: pushCube(seen) });
      return taken.at(-1).action;
    };
    const out = scratchFolder();
    expect(await recordScripted(source, script, { out, episodes: 3, seed: 1, task: "Push" })).toMatchObject({
      attempts: 3,
    });
    expect(readRecording(out)).toMatchObject(
      Array(3).fill({ outcome: "success", header: { signals: { cube: 3, goal: 2 } } }),
    );

    const shown = await readDemonstrations(out, source);
    const size = taken[0].observation.length;
    expectClose(
      shown.flatMap((it) => [...it.observations.subarray(0, -size)]),
      taken.flatMap((it) => it.observation),
      1e-5,
    );
    const asked = taken.flatMap((it) => it.action);
    const errors = shown.flatMap((it) => [...it.actions]).map((action, at) => Math.abs(action - asked[at]));
    expect(errors.reduce((sum, error) => sum + error) / errors.length).toBeLessThan(0.1);
    for (const { rewards, terminated } of shown) {
      expect([rewards.indexOf(1), terminated]).toEqual([rewards.length - 1, true]);
    }
  });
});

describe("a leader's recording", () => {
  const task = {
    name: "test",
    seconds: 9,
    observe: ["position", "commandRate"],
    reward: [{ of: "position", joints: ["elbow"], weight: 1 }],
  };
  const sourceWith = (changes = {}) => twoLinkExperiment({ ...task, ...changes }).source;

  /** At 120 Hz and in another joint order, the shoulder's targets run at 0.5 rad/s and the elbow's at -1.5, for a second. */
  function record({ outcomes = ["unmarked"], names = ["elbow", "shoulder"], edit = () => {} } = {}) {
    const joints = names.map((name) => ({ name, unit: "rad", mode: "position" }));
    const setup = {
      robot: { name: "arm", rate: 120, joints },
      source: "leader",
      measures: ["position"],
      signals: {},
      cameras: [],
    };
    const recording = new RecordingWriter(scratchFolder(), setup, { durable: false });
    const poseAt = (seconds) => names.map((name) => (name === "elbow" ? -1.5 : 0.5) * seconds);
    for (const outcome of outcomes) {
      const episode = recording.startEpisode({ task: "Move", startedAtMs: 0 });
      const tick = createTick(setup);
      for (let at = 0; at <= 121; at++) {
        Object.assign(tick, { seconds: at / 120, commander: "human" });
        tick.position.set(poseAt((at - 1) / 120));
        tick.applied.set(poseAt(at / 120));
        edit(tick, at);
        episode.addTick(tick);
      }
      episode.finish(outcome, null);
    }
    return recording.folder;
  }

  test("becomes steps at the task's rate, with actions as shares of each joint's speed limit", async () => {
    const [{ observations, actions, rewards, terminated }] = await readDemonstrations(record(), sourceWith());
    expectClose(actions, Array(50).fill([0.5, -0.75]).flat(), 1e-5);
    expectClose(observations.subarray(40, 44), [0.1, -0.3, 0.5, -1.5], 1e-5);
    expectClose(
      rewards,
      Array.from({ length: 50 }, (_, step) => 0.03 * (step + 1)),
      1e-5,
    );
    expect(terminated).toBe(false);
  });

  test("gives absolute actions as places in each joint's range", async () => {
    const [{ actions }] = await readDemonstrations(record(), sourceWith({ action: { type: "absolute" } }));
    expectClose(actions.subarray(18, 20), [0.1 / 1.8, (-0.3 - 0.25) / 1.25], 1e-5);
  });

  test("stops where the task ends", async () => {
    const end = [{ of: "position", joints: ["elbow"], above: 0.31 }];
    expect(await readDemonstrations(record(), sourceWith({ end }))).toMatchObject([
      { rewards: { length: 11 }, terminated: true },
    ]);
  });

  test("leaves out the first approach, and is split where output was off", async () => {
    const edit = (tick, at) => {
      if (at <= 24) tick.commander = "guard";
      if (at > 60 && at < 96) tick.applied.fill(NaN);
    };
    const pieces = await readDemonstrations(record({ edit }), sourceWith());
    expect(pieces.map(({ rewards }) => rewards.length)).toEqual([15, 10]);
  });

  test("can be rewarded by its marks, leaving out episodes that have none", async () => {
    const folder = record({ outcomes: ["success", "unmarked", "failure"] });
    const shown = await readDemonstrations(folder, sourceWith(), { rewards: "marks" });
    expect(shown.map(({ rewards, terminated }) => [rewards.findIndex(Boolean), rewards.at(-1), terminated])).toEqual([
      [49, 1, true],
      [-1, 0, false],
    ]);
    await expect(readDemonstrations(record(), sourceWith(), { rewards: "marks" })).rejects.toThrow(
      /no episode is marked/,
    );
  });

  test.for([
    [
      { observe: ["position", "velocity"] },
      {},
      /lacks the joints' velocity.* observations velocity\.shoulder, velocity\.elbow\./,
    ],
    [
      { tip: "hand", goal: { type: "point" }, observe: ["goal"] },
      {},
      /lacks the signal "goal" of size 3.* goal\.x, goal\.y/,
    ],
    [{}, { names: ["shoulder"] }, /lacks the joint "elbow".* position\.elbow/],
    [{}, { edit: (tick) => tick.applied.fill(NaN) }, /no episode has a whole step/],
  ])("is refused by name if it lacks what the task reads: %#", async ([changes, recorded, message]) => {
    await expect(readDemonstrations(record(recorded), sourceWith(changes))).rejects.toThrow(message);
  });
});
