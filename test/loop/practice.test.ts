import { describe, expect, test } from "vitest";
import { Outcome } from "../../src/core/environment.js";
import { Session } from "../../src/robot/loop/session.js";
import { Targets } from "../../src/robot/teleop/targets.js";
import { connectTask } from "../../src/workflows/connect-task.js";
import { Experience } from "../../src/workflows/on-robot/experience.js";
import { Practice } from "../../src/workflows/on-robot/practice.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { pointingPolicy } from "./two-link-task.js";

const newTally = () => ({ steps: 0, episodes: 0, takeOverSteps: 0, randomSteps: 0 });

describe("practice", () => {
  /** Episodes of 50 steps, in which the policy turns the shoulder up at full speed. */
  async function practise(totalSteps, script = () => ({})) {
    const driver = new FakeDriver();
    const options = { robot: twoLink, driver, clock: new FakeClock(), arm: true, faultFolder: scratchFolder() };
    const { spec } = await pointingPolicy({ seconds: 1, start: { shoulder: 0, elbow: 0 } });
    const { robot, parts, live } = await connectTask(spec, options);
    const explorer = {
      observation: live.observation.slice(),
      action: Float32Array.of(1),
      command: Float32Array.of(1),
      act() {},
    };
    const steering = new Targets(robot.limits);
    const sent = [];
    const send = (transition) => sent.push(structuredClone(transition));
    const practice = new Practice({ live, explorer, steering, seed: 0, totalSteps, tally: newTally(), send });
    driver.script(script(steering, practice));
    const repeats = () => !practice.isComplete;
    const skipsHome = () => practice.operatorWantsControl(parts.clock.now());
    const more = { robot: robot.limits, controller: practice, home: live.home, repeats, skipsHome };
    expect((await new Session({ ...options, ...parts, ...more }).finished).fault).toBeNull();
    return { driver, sent };
  }

  test("resets slowly through the gate, and no step spans a reset", async () => {
    const { driver, sent } = await practise(120);
    const where = (isSo) => sent.flatMap((step, at) => (isSo(step) ? at : []));
    expect(where(({ isFirst }) => isFirst)).toEqual([0, 50, 100]);
    expect(where(({ outcome }) => outcome === Outcome.truncated)).toEqual([49, 99, 119]);
    expect([sent[50].observation[0], sent[51].observation]).toEqual([0, sent[50].next]);
    expect(Math.min(...driver.speeds(0))).toBeCloseTo(-0.25, 6);
  });

  test("hands over and back with no jump, and gives the operator's steps the actions that they amount to", async () => {
    const { driver, sent } = await practise(50, (steering) => ({ 35: () => steering.set({ shoulder: -1 }) }));
    const speeds = driver.speeds(0);
    speeds.slice(1).forEach((speed, at) => expect(Math.abs(speed - speeds[at])).toBeLessThanOrEqual(8 / 50 + 1e-6));
    const taken = sent.filter(({ isTakeOver }) => isTakeOver);
    expect([taken.length >= 25, sent[0].isTakeOver, sent.at(-1).isTakeOver]).toEqual([true, false, false]);
    // An action is a share of the shoulder's 1 rad/s.
    for (const { observation, next, action } of taken)
      expect(action[0]).toBeCloseTo((next[0] - observation[0]) * 50, 4);
    expect(taken.at(-1).action[0]).toBeCloseTo(-1, 6);
  });

  test.each([40, 120])("never resets a robot that the operator takes on tick %i and keeps", async (tick) => {
    const { driver, sent } = await practise(150, (_, practice) => ({ [tick]: () => (practice.isHeld = true) }));
    expect([sent.length, sent.at(-1).isTakeOver]).toEqual([150, true]);
    // It brakes from at most 1 rad/s at 8 rad/s², and does not turn back.
    const onward = (driver.writes.at(-1)[0] - driver.writes[tick - 2][0]) * Math.sign(driver.speeds(0)[tick - 3]);
    expect([onward > 0, onward < 0.07]).toEqual([true, true]);
  });
});

test("take-overs go into both buffers, and a stop ends its episode", () => {
  const [remembered, shown] = [[], []];
  const learner = {
    observe() {},
    remember: ([seen], _action, { outcomes }) => remembered.push([seen, outcomes[0]]),
    demonstrate: ({ observations, actions, terminated }) => shown.push([[...observations], [...actions], terminated]),
  };
  const tally = newTally();
  const experience = new Experience(learner, tally, () => {});
  const steps = [{ isFirst: true }, { isTakeOver: true }, { isTakeOver: true }, {}, { isTakeOver: true }];
  steps.push({ isFirst: true, isTakeOver: true, outcome: Outcome.terminated }, { isFirst: true });
  steps.forEach((step, at) => {
    const [observation, action, next] = [at, -at, at + 0.5].map((value) => Float32Array.of(value));
    experience.add({
      observation,
      action,
      next,
      reward: 0,
      outcome: Outcome.running,
      isFirst: false,
      isTakeOver: false,
      ...step,
    });
  });
  experience.finish();
  const { running, faulted, terminated, truncated } = Outcome;
  expect(remembered).toEqual(
    [running, running, running, running, faulted, terminated, truncated].map((it, at) => [at, it]),
  );
  expect(shown).toEqual([
    [[1, 1.5, 2.5], [-1, -2], false],
    [[4, 4.5], [-4], false],
    [[5, 5.5], [-5], true],
  ]);
  expect(tally).toMatchObject({ steps: 7, episodes: 3, takeOverSteps: 4 });
});
