import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resumeSweep, sweep, writeReport } from "../../dist/src/index.js";
import { packagePath } from "../../src/core/package.js";
import { estimateMean } from "../../src/monitor/interval.js";
import { resolveExperiment } from "../../src/workflows/experiment.js";
import { fingerprintOf } from "../../src/workflows/sweep/fingerprint.js";
import { gridPoint, parseSpace } from "../../src/workflows/sweep/space.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { checkpointArrays, driftExperiment } from "../support/spread.js";

const spaceOf = (...texts) => parseSpace(texts, (override) => resolveExperiment("Pendulum-v1", [override]));
const sheetIn = (file) => JSON.parse(/id="content">(.*?)<\/script>/.exec(readFileSync(file, "utf8"))[1]).sheet;

// From a printed table of Student's t.
test.each([
  [1, 12.706],
  [2, 4.303],
  [4, 2.776],
  [9, 2.262],
  [120, 1.98],
])("the interval for %i degrees of freedom reaches %f standard errors", (freedom, t) => {
  // One value of n and the rest 0 have a mean and a standard error of 1.
  const { mean, interval } = estimateMean([freedom + 1, ...Array(freedom).fill(0)]);
  expect([mean, ...interval]).toEqual([1, expect.closeTo(1 - t, 3), expect.closeTo(1 + t, 3)]);
});

test("a range is whole only where the setting is, and a list may be written in brackets", async () => {
  const ranges = await spaceOf("sac.learningRate=1e-4..1e-3", "sac.nStep = 1 .. 5", "sac.smoothness=0..4");
  expect(Object.values(ranges)).toEqual([
    { low: 1e-4, high: 1e-3, log: true, whole: false },
    { low: 1, high: 5, log: false, whole: true },
    { low: 0, high: 4, log: false, whole: false },
  ]);
  const lists = await spaceOf("sac.hidden=[8, 8],[16]", "preset=[fast, plain]");
  expect([0, 1, 2, 3].map((index) => Object.values(gridPoint(lists, index)).join(" "))).toEqual([
    "[8, 8] fast",
    "[8, 8] plain",
    "[16] fast",
    "[16] plain",
  ]);
});

test.each([
  [{ vary: ["sac.nStep"] }, "expected KEY=A,B,C"],
  [{ vary: ["sac.nstep=1,2"] }, /^--vary sac.nstep=1,2: .*nStep/],
  [{ vary: ["sac.discount=0.9..2"] }, /^--vary sac.discount=0.9..2: /],
  [{ vary: ["sac.nStep=5..1"] }, "the lower one first"],
  [{ vary: ["sac.randomSteps=1,000,5,000"] }, "Write numbers as 1_000"],
  [{ vary: ["seed=1,2"] }, "--seeds"],
  [{ trials: 3 }, "Add --vary"],
  [{ vary: ["sac.nStep=1,2"], seeds: 9000 }, "at most 10000 runs"],
])("%j is refused, and leaves nothing behind", async (options, message) => {
  const out = join(scratchFolder(), "sweep");
  await expect(sweep("Pendulum-v1", { ...options, out })).rejects.toThrow(message);
  expect(existsSync(out)).toBe(false);
});

test("a sweep of format 1 still matches its experiment, unless a newer setting is turned on", async () => {
  const fingerprint = async (...more) =>
    fingerprintOf(await resolveExperiment("Pendulum-v1", ["preset=plain", ...more]));
  const stored = "2d16313c33c400a2854f8a1e5110a2ce923b0cc2cbf028f5d68fff8fcf580aa3";
  expect(await fingerprint()).toBe(stored);
  expect(await fingerprint("sac.normalizeRewards=true")).not.toBe(stored);
});

test("a report ranks a sweep's trials with their intervals, and a lucky one that lacks seeds last", async () => {
  const { file } = await writeReport(packagePath("test/fixtures/sweep-v1"), { out: join(scratchFolder(), "a.html") });
  expect(sheetIn(file).listing.rows.map(({ cells }) => cells)).toEqual([
    ["1", "sac.nStep=3", "3", "20 (-4.84 to 44.8)", "–"],
    ["0", "sac.nStep=1", "3", "2 (-0.484 to 4.48)", "-18 (-40.4 to 4.36)"],
    ["2", "sac.nStep=5", "1 (1 failed)", "99", "89"],
  ]);
});

test("a sweep that is stopped goes on to the same bits as a plain run in two processes", async () => {
  const folder = scratchFolder();
  const [experiment, out] = [driftExperiment(folder), join(folder, "my sweep")];
  writeFileSync(join(folder, "hold"), "");
  const first = startReins(["sweep", experiment, "--seeds", "2", "--jobs", "1", "--out", out, "--json"]);
  await expect.poll(() => existsSync(join(folder, "held")), { timeout: 100_000 }).toBe(true);
  first.child.kill("SIGINT");
  await expect.poll(() => first.output.stderr, { timeout: 100_000 }).toContain("Stopping");
  writeFileSync(join(folder, "release"), "");
  expect((await first.finished).json.interrupted).toBe(true);

  const { json, status, stderr } = await reins(["sweep", "--resume", out, "--json"]);
  expect([status, json.interrupted, json.trials[0].seeds], stderr).toEqual([0, false, [0, 1]]);
  expect(sheetIn(json.report).charts[0].title).toBe("Return, with 95% intervals");
  await reins(["train", experiment, "--processes", "2", "--out", join(folder, "plain")]);
  expect(checkpointArrays(join(out, "trial-0", "seed-0"))).toEqual(checkpointArrays(join(folder, "plain")));

  await expect(sweep(experiment, { out })).rejects.toThrow("is in use");
  writeFileSync(experiment, readFileSync(experiment, "utf8").replace("600", "700"));
  await expect(resumeSweep(out)).rejects.toThrow("has changed since");
});
