import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { resolveExperiment } from "../../src/workflows/experiment.js";
import { ServoRig } from "../serial/support.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { mistakes, planted } from "./support.js";

// The page's browser code is only in the build.
const { identifyRecording, reportGap, startIdentification } = await import("../../dist/src/index.js");

async function identify(options) {
  const usual = { robot: twoLink, arm: true, durationSeconds: 8, out: options.out ?? scratchFolder() };
  return (await startIdentification({ ...usual, faultFolder: usual.out, clock: new FakeClock(), ...options })).finished;
}

async function identifyServos(faults, out = scratchFolder()) {
  const rig = new ServoRig("feetech");
  for (const fault of faults) rig.fault(fault);
  return identify({ robot: rig.file, driver: await rig.open(), clock: rig.wire, out });
}

test("servos with no model: the delay is found within a tick, and training is given a range around it", async () => {
  const fit = await identifyServos(["delay 120 ms", "gain 0.5", "backlash 0.02"]);
  expect(Math.abs(fit.delaySeconds - 0.12)).toBeLessThan(0.02);
  expect(fit.errorAfter).toBeLessThan(fit.errorBefore / 10);
  for (const { response } of fit.joints) {
    // Half the gain makes 40 ms of the servo's 20, and the driver spreads each step over a tick.
    expect(Math.abs(response.lagSeconds - 0.05)).toBeLessThan(0.01);
    expect(response.backlash).toBeCloseTo(0.02, 2);
  }
  const { randomize, robot } = (await resolveExperiment(fit.experiment, [])).source;
  expect(randomize.delay[0]).toBeLessThan(0.16);
  expect(randomize.delay[1]).toBeGreaterThan(0.16);
  expect(robot.latencySeconds).toBeGreaterThan(0.16);
});

test("the moves stay within 0.1 rad and the range, end where they began, and leave a gripper alone", async () => {
  const gripper = { ...twoLink.joints[1], name: "grip", gripper: { closes: "low" } };
  const driver = new FakeDriver([0.5, 1.2, 0.3]);
  await identify({ robot: { ...twoLink, joints: [...twoLink.joints, gripper] }, driver });
  const spans = [0, 1, 2].map((joint) => driver.writes.map((values) => values[joint]));
  expect(spans.map((values) => [Math.min(...values), Math.max(...values)])).toEqual([
    [expect.toSatisfy((low) => low >= 0.4 && low < 0.45), expect.toSatisfy((high) => high > 0.55 && high <= 0.6)],
    [expect.toSatisfy((low) => low >= 0.99 && low < 1.05), 1.2],
    [0.3, 0.3],
  ]);
  expect(spans[0].at(-1)).toBe(0.5);
});

test("without arm, nothing is sent or written", async () => {
  const [driver, out] = [new FakeDriver(), join(scratchFolder(), "fit")];
  const result = await identify({ driver, out, arm: false });
  expect([result.sent, result.delaySeconds, driver.writes, existsSync(out)]).toEqual([false, undefined, [], false]);
});

test("a stop leaves no fit", async () => {
  const driver = new FakeDriver();
  driver.script({ 50: () => (driver.silent = true) });
  const { fault, experiment } = await identify({ driver });
  expect([fault.rule, experiment]).toEqual(["stale state", undefined]);
});

test.each([
  [{ joints: ["elbo"] }, '"elbow"'],
  [{ scale: 10 }, "scale"],
  [{ durationSeconds: 1 }, "durationSeconds"],
  [{ experiment: "configs/experiments/so101-reach.yaml" }, "this robot has shoulder, elbow"],
])("%o is refused before any motion", async (options, message) => {
  const driver = new FakeDriver();
  await expect(identify({ driver, ...options })).rejects.toThrow(message);
  expect(driver.writes).toEqual([]);
});

test("an experiment that is already in the folder is kept", async () => {
  const out = scratchFolder();
  writeFileSync(join(out, "experiment.yaml"), "mine");
  await expect(identify({ driver: new FakeDriver(), out })).rejects.toThrow("already exists");
  expect(readFileSync(join(out, "experiment.yaml"), "utf8")).toBe("mine");
});

describe("a recording of healthy servos", () => {
  const folder = mkdtempSync(join(tmpdir(), "reins-test-"));
  const moves = join(folder, "moves");
  const gapOf = (recording) => reportGap(recording, { robot: twoLink, out: join(folder, "gap.html") });
  beforeAll(() => identifyServos([], folder));
  afterAll(() => rmSync(folder, { recursive: true }));

  test("has no mistake, and is plotted beside its simulation", async () => {
    const { mistakes, file } = await gapOf(moves);
    expect(mistakes).toEqual([]);
    const { charts } = JSON.parse(/id="content">(.*)<\/script>/.exec(readFileSync(file, "utf8"))[1]).sheet;
    expect(charts.map(({ title, lines }) => [title, ...lines.map(({ label }) => label)])).toEqual([
      ["shoulder", "command", "measured", "simulated"],
      ["elbow", "command", "measured", "simulated"],
    ]);
  });

  test.each(mistakes)("with %s planted, has that named and nothing else", async (kind, joints, value, change) => {
    const found = (await gapOf(planted(moves, change))).mistakes;
    expect(found).toMatchObject([{ kind, joints: (joints ?? [0, 1]).map((at) => twoLink.joints[at].name) }]);
    expect((found[0].value ?? 1) / (value ?? found[0].value ?? 1)).toBeCloseTo(1, 1);
  });

  test("with joints swapped that are also late, flipped and scaled, has the swap named", async () => {
    const late = (position, at, truth) => position.set(truth[Math.max(0, at - 5)].toReversed().map((it) => 1 - 2 * it));
    expect((await gapOf(planted(moves, late))).mistakes).toMatchObject([{ kind: "swapped joints" }]);
  });

  test("is fitted without a robot, unless a joint runs backwards", async () => {
    const fit = (recording) => identifyRecording(recording, { robot: twoLink, out: scratchFolder() });
    expect((await fit(moves)).delaySeconds).toBeLessThan(0.02);
    await expect(fit(planted(moves, mistakes[0][3]))).rejects.toThrow('"elbow" moves -1.0 times as far');
  });
});
