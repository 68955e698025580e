import { describe, expect, test } from "vitest";
import { Random } from "../../src/core/random.js";
import { loadTask } from "../../src/robot/tasks/load.js";
import { TaskState } from "../../src/robot/tasks/state.js";
import { expectClose } from "../support/close.js";
import { shippedSource, twoLinkExperiment } from "./support.js";

const base = { name: "test", seconds: 1, tip: "hand", observe: ["position"] };
const goal = { type: "point" };

async function open(source) {
  const task = await loadTask(source);
  const state = new TaskState(task, source.robot);
  const observe = () => {
    const observation = new Float32Array(task.observation.names.length);
    task.observe(state, observation);
    return observation;
  };
  const command = (...action) => {
    const wanted = new Float64Array(source.robot.joints.length);
    task.command(state, Float32Array.from(action), wanted);
    return wanted;
  };
  return { task, state, observe, command };
}
const compose = (definition) => open(twoLinkExperiment({ ...base, ...definition }).source);

describe("observations", () => {
  test("terms are laid out in order, with names and units, and the task says what it needs", async () => {
    const { task, state, observe } = await compose({
      goal,
      observe: [
        { of: "velocity", joints: ["elbow"] },
        "lag",
        "tip",
        { of: "goalOffset", limit: "15 cm" },
        { of: "signal", name: "force", unit: "N" },
      ],
    });
    state.begin([0.1, Math.PI / 2]);
    state.position.set([0, Math.PI / 2]);
    state.velocity.set([5, 6]);
    state.signal("goal").set([0.4, 0, 0]);
    state.signal("force").set([7]);
    expectClose(observe(), [6, 0.1, 0, 0.3, 0, 0.3, 0.1, 0, -0.15, 7], 1e-6);
    expect(task.observation.names.slice(0, 4)).toEqual(["velocity.elbow", "lag.shoulder", "lag.elbow", "tip.x"]);
    expect(task.observation.units).toEqual(["rad/s", "rad", "rad", "m", "m", "m", "m", "m", "m", "N"]);
    expect(task.needs.signals).toEqual([
      { name: "goal", size: 3, from: "outside" },
      { name: "force", size: 1, from: "robot" },
    ]);
    expect(task.needs.measurements.map(({ joint, quantity }) => `${joint} ${quantity}`).sort()).toEqual([
      "elbow position",
      "elbow velocity",
      "shoulder position",
    ]);
  });

  test("history and change start from the first tick, and forget the episode before", async () => {
    const term = { of: "position", joints: ["elbow"] };
    const { state, observe } = await compose({
      observe: [
        { ...term, history: 2 },
        { ...term, change: true },
      ],
    });
    const play = (positions) => {
      state.begin([0, 0]);
      return positions.map((position) => {
        state.position[1] = position;
        const seen = Array.from(observe());
        state.advance([0, 0]);
        return seen;
      });
    };
    expect(play([1, 2, 4])).toEqual([
      [1, 1, 1, 0],
      [2, 1, 1, 50],
      [4, 2, 1, 100],
    ]);
    expect(play([9])).toEqual([[9, 9, 9, 0]]);
  });

  test("a goal's pull says which way to turn", async () => {
    const { state, observe } = await compose({ goal, observe: ["goalPull"] });
    state.signal("goal").set([0.5, 0.5, 0.49]);
    // 1 cm down, on levers of 50 and 20 cm, each damped by 5 cm.
    expectClose(observe(), [0.005 / 0.2525, 0.002 / 0.0425], 1e-6);
  });

  test("a goal's step turns the joints together, and none past its range", async () => {
    const { state, observe } = await compose({ goal, observe: ["goalStep"] });
    const handAt = (shoulder, elbow) => [
      0.3 * Math.cos(shoulder) + 0.2 * Math.cos(shoulder + elbow),
      0,
      0.5 - 0.3 * Math.sin(shoulder) - 0.2 * Math.sin(shoulder + elbow),
    ];
    state.position.set([0, 1.2]);
    state.signal("goal").set(handAt(-0.05, 1.3));
    expectClose(observe(), [-0.05, 0.1], 0.002);
    state.position.set([0, 1.45]);
    state.signal("goal").set(handAt(-0.1, 1.7));
    expect(observe()[1]).toBeCloseTo(0.05, 6);
  });

  test("a frame gives a point from the link's origin, and a direction along its axes", async () => {
    const observe = ["goal", "goalOffset"].map((of) => ({ of, frame: "fore" }));
    const seen = await compose({ goal, observe });
    // The forearm hangs straight down from 30 cm out and 50 cm up.
    seen.state.position.set([0, Math.PI / 2]);
    seen.state.signal("goal").set([0.4, 0.05, 0.1]);
    expectClose(seen.observe(), [0.4, 0.05, 0.1, 0.2, 0.05, 0.1], 1e-6);
    expect(seen.task.observation.names[3]).toBe("goalOffset.fore.x");
  });

  test("an object is seen from the tip, and along its way to the goal", async () => {
    const { state, observe } = await open(shippedSource("so101-push"));
    const [tipX, tipY] = observe();
    state.signal("cube").set([tipX + 0.03, tipY + 0.04, Math.PI / 8]);
    state.signal("goal").set([tipX + 0.03, tipY + 0.14]);
    expectClose(observe().subarray(6), [0.03, 0.04, 0.04, -0.03, 0, 0.1, 0, 1, 0, 1], 1e-6);
  });

  test("a base sees its goal ahead of it and to its left", async () => {
    const { state, observe } = await open(shippedSource("rover-go-to-goal"));
    state.signal("odometry").set([1, 1, Math.PI / 2]);
    state.signal("goal").set([0.75, 2]);
    expectClose(observe().subarray(0, 2), [1, 0.25], 1e-6);
  });
});

describe("actions", () => {
  test("a step leads the last command by a tick's travel and the way to a stop, and other joints hold", async () => {
    const { task, state, command } = await compose({ action: { joints: ["elbow"] } });
    state.begin([0.3, 1]);
    expect(task.action).toEqual({ names: ["elbow"], units: [""], low: [-1], high: [1] });
    expectClose(command(-0.5), [0.3, 1 - 0.02 - 1 / 20], 1e-12);
    expectClose(command(7), [0.3, 1 + 0.04 + 4 / 20], 1e-12);
  });

  test("an absolute action spans each joint's own range", async () => {
    const { command } = await compose({ action: { type: "absolute" } });
    expectClose([...command(-1, -1), ...command(0.5, 0)], [-1.8, -1, 0.9, 0.25], 1e-12);
  });

  test("an action that is not finite is left for the gate to refuse", async () => {
    const { command } = await compose({});
    expect(Array.from(command(Infinity, NaN))).toEqual([NaN, NaN]);
  });
});

describe("rewards and ends", () => {
  test.for([
    ["linear", -5],
    ["square", -12.5],
    ["near", -2 / 3.5],
    ["within", 0],
  ])("a %s reward of a size of 0.5 on a scale of 0.2", async ([shape, expected]) => {
    const { task, state } = await compose({ reward: [{ of: "position", shape, scale: 0.2, weight: -2 }] });
    state.position.set([0.3, -0.4]);
    expect(task.reward(state)).toBeCloseTo(expected, 12);
  });

  test("smoothness and gate penalties see the change of action and what the gate cut from it", async () => {
    const { task, state, command } = await compose({
      reward: [
        { of: "actionChange", weight: -1 },
        { of: "gateCut", weight: -10 },
      ],
    });
    command(0.25, 0);
    command(1, 0);
    state.advance([0.004, 0]);
    expect(task.reward(state)).toBeCloseTo(-0.75 - 10 * 0.8, 12);
  });

  test("any end term ends the task, and success takes every term", async () => {
    const terms = [
      { of: "position", below: "10 deg" },
      { of: "velocity", below: 1 },
    ];
    const { task, state } = await compose({ end: terms, success: terms });
    const verdicts = [
      [0.17, 0.9],
      [0.18, 0.9],
      [0.18, 1.1],
    ].map(([position, velocity]) => {
      state.position[0] = position;
      state.velocity[1] = velocity;
      return [task.ended(state), task.succeeded(state)];
    });
    expect(verdicts).toEqual([
      [true, true],
      [true, false],
      [false, false],
    ]);
  });

  test("a continuous joint's error goes the short way round", async () => {
    const { task, state } = await open(shippedSource("pendulum-swing-up"));
    const upright = [Math.PI, -Math.PI + 0.1, 5 * Math.PI, 2 * Math.PI].map((angle) =>
      task.succeeded(Object.assign(state.position, [angle]) && state),
    );
    expect(upright).toEqual([true, true, true, false]);
  });
});

describe("starts and goals", () => {
  test("a start keeps to its ranges, and their middle is the home on a robot", async () => {
    const { task, state } = await compose({ start: { shoulder: ["-30 deg", 0], elbow: 0.5 } });
    task.drawPose(state, new Random(1));
    expect(state.position[0]).toSatisfy((angle) => angle > -Math.PI / 6 && angle < 0);
    expect([state.position[1], task.home]).toEqual([0.5, [-Math.PI / 12, 0.5]]);
  });

  test("the SO-101's goals lie above the table on every side, near and far, low and high", async () => {
    const { task, state } = await open(shippedSource("so101-reach"));
    const goals = Array.from({ length: 1000 }, (_, seed) => {
      task.drawGoals(state, new Random(seed));
      task.supplyGoals(state);
      return Array.from(state.signal("goal"));
    });
    const extent = (measure) => [Math.min, Math.max].map((pick) => pick(...goals.map(measure)));
    expectClose(
      extent(([x]) => x),
      [-0.33, 0.47],
      0.03,
    );
    expectClose(
      extent(([, y]) => y),
      [-0.43, 0.43],
      0.03,
    );
    expectClose(
      extent(([, , z]) => z),
      [0.03, 0.525],
      0.01,
    );
    expect(extent(([x, y, z]) => Math.hypot(x - 0.04, y, z - 0.12))[0]).toBeLessThan(0.15);
  });

  test("a path moves smoothly and stays in its region", async () => {
    const { task, state } = await compose({ goal: { type: "path", region: { z: [0.5, 2] } }, seconds: 4 });
    task.drawGoals(state, new Random(5));
    const path = Array.from({ length: 200 }, () => {
      task.supplyGoals(state);
      state.advance([0, 0]);
      return Array.from(state.signal("goal"));
    });
    const steps = path.slice(1).map((point, at) => Math.hypot(...point.map((value, axis) => value - path[at][axis])));
    expect(Math.max(...steps)).toSatisfy((metres) => metres > 1e-4 && metres < 0.012);
    expect(Math.min(...path.map(([, , z]) => z))).toBeGreaterThan(0.499);
  });
});

describe("mistakes in a task file name the line and the cause", () => {
  test.for([
    ["observe:\n  - position\n  - velocty", /task\.yaml:5: observe\.1: .*Did you mean "velocity"/],
    ["observe:\n  - { of: position, histroy: 2 }", /task\.yaml:4: .*Did you mean "history"/],
    ["observe:\n  - { of: position, joints: [elbw] }", /task\.yaml:4: .*Did you mean "elbow"/],
    ["observe: [goalOffset]", /task\.yaml:3: .*has no "goal:"/],
    ["observe: [tip]\ntip: hnd", /task\.yaml:4: tip: .*Did you mean "hand"/],
    ["observe: [position, position]", /task\.yaml:3: .*"position.shoulder" is observed twice/],
    ["observe: [position]\nreward:\n  - of: position", /task\.yaml:5: reward\.0\.weight: expected a number/],
    ["observe: [position]\nend:\n  - { of: position, below: 2 cm }", /task\.yaml:5: .*expected a number in rad/],
    ["observe: [position]\nstart: { elbow: 90 }", /task\.yaml:4: start\.elbow: .*outside the joint's limits/],
    ["observe: [goal]\ntip: hand\ngoal: { type: point, region: { z: [2, 3] } }", /task\.yaml:5: goal: none of 10000/],
  ])("%j", ([text, message]) => {
    const files = { "task.yaml": `name: test\nseconds: 1\n${text}` };
    expect(() => twoLinkExperiment("task.yaml", { files })).toThrow(message);
  });
});

describe("a task written as a module", () => {
  const code = `import type { TaskModule } from "reins";
    enum Side { Left = 1 }
    globalThis.taskModuleRuns = (globalThis.taskModuleRuns ?? 0) + 1;
    const task: TaskModule = ({ compose }) => ({
      ...compose({ name: "mine", seconds: 1, observe: ["sum"] }, {
        sum: { create: () => ({ parts: [{ name: "both", unit: "rad" }], read(state, values: Float64Array) { values[0] = state.position[0] + state.position[1]; } }) },
      }),
      reward: (state): number => Side.Left * state.tick,
    });
    export default task;`;
  const experiment = (text) => twoLinkExperiment("mine.ts", { files: { "mine.ts": text } });

  test("runs only from a file that the user names, and only if that is the one it was trained with", async () => {
    const { source, taskFile } = experiment(code);
    await expect(loadTask(source)).rejects.toThrow(/"mine\.ts".*Add --task FILE/);
    await expect(loadTask(source, experiment(code.replace("Left = 1", "Left = 2")).taskFile)).rejects.toThrow(
      /mine\.ts:2: this differs/,
    );
    expect(globalThis.taskModuleRuns).toBeUndefined();

    const task = await loadTask(source, experiment(code.replaceAll("\n", "\r\n")).taskFile);
    expect((await loadTask(source, taskFile)).observation.names).toEqual(["sum.both"]);
    expect(task.reward({ tick: 3 })).toBe(3);
  });

  test.for([
    ["\nexport default (;", /mine\.ts:2: /],
    ["export const task = 1;", /expected a default export/],
    ['import { x } from "./other.js"; export default x;', /a task is one file|other\.js/],
    ['export default () => ({ name: "half" });', /the task that it returns: observation: expected/],
  ])("%j is refused with its cause", async ([text, message]) => {
    const { source, taskFile } = experiment(text);
    await expect(loadTask(source, taskFile)).rejects.toThrow(message);
  });
});
