import { join } from "node:path";
import { expect, test } from "vitest";
import { evaluateTolerance, loadPolicy, startRun, train } from "../../dist/src/index.js";
import { pointingPolicy } from "../loop/two-link-task.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";

test("a trained policy holds the range that it saw, and an older file has none", async () => {
  const { policy } = await train("Pendulum-v1", {
    steps: 600,
    preset: "plain",
    threads: 1,
    out: join(scratchFolder(), "run"),
    set: ["evaluation.episodes=0"],
  });
  const { low, high } = (await loadPolicy(policy)).trainedRange;
  // A cosine, of a pendulum that swings through the bottom, and a speed that Gymnasium clips at 8.
  expect(low[0]).toBeCloseTo(-1, 1);
  expect(high[2]).toSatisfy((speed) => speed > 1 && speed <= 8);
  expect((await loadPolicy("test/fixtures/run-v1")).trainedRange).toBeUndefined();
});

test.each([
  [0.4, []],
  [
    0.9,
    [{ name: expect.stringContaining("shoulder"), ticks: 10, furthest: expect.closeTo(0.9), low: -0.5, high: 0.5 }],
  ],
])(
  "a run with the shoulder at %d reports what is outside -0.5 to 0.5, and warns once",
  async (shoulder, outOfRange) => {
    const policy = await pointingPolicy();
    const [low, high] = [-0.5, 0.5].map((end) => Float32Array.from(policy.spec.observation.names, () => end));
    const lines = [];
    const run = await startRun(
      { ...policy, act: () => {}, trainedRange: { low, high } },
      {
        robot: twoLink,
        arm: true,
        driver: new FakeDriver([shoulder, 0]),
        clock: new FakeClock(),
        signals: { goal: [0.5, 0, 0.5] },
        durationSeconds: 0.2,
        report: (line) => lines.push(line),
      },
    );
    expect(await run.finished).toMatchObject({ fault: null, outOfRange });
    expect(lines.filter((line) => line.includes("training saw"))).toHaveLength(outOfRange.length);
  },
);

test("a sweep scores each value, and half a second of delay ruins a policy that was fine", async () => {
  const options = { sweep: ["delay=500 ms, 0"], episodes: 4, out: join(scratchFolder(), "sweep.html") };
  const { sweeps } = await evaluateTolerance(await pointingPolicy({ start: { elbow: 0 } }), options);
  expect(sweeps).toMatchObject([
    {
      of: "delay",
      points: [
        { value: 0, successRate: 1 },
        { value: 0.5, successRate: 0 },
      ],
    },
  ]);
});

test.each([
  ["dely", '"delay"'],
  ["delay=60", "0 to 1 s"],
  ["payload=", 'such as "50 g"'],
])("--sweep %s is refused", async (sweep, message) => {
  await expect(evaluateTolerance(await pointingPolicy(), { sweep: [sweep] })).rejects.toThrow(message);
});
