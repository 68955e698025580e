import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeReport } from "../../dist/src/workflows/report.js";
import { ScalarLog } from "../../src/monitor/page/scalar-log.js";
import { Thinner } from "../../src/monitor/page/thinning.js";
import { EventFile } from "../../src/monitor/tensorboard.js";
import { reins, scratchFolder } from "../support/cli.js";
import { writeRecording } from "../support/recordings.mjs";
import { writeRun } from "../support/runs.js";

async function reportOf(paths) {
  const { file, bytes } = await writeReport(paths, { out: join(scratchFolder(), "new", "report.html") });
  const { sheet } = JSON.parse(/id="content">(.*?)<\/script>/.exec(readFileSync(file, "utf8"))[1]);
  return { ...sheet, bytes, chart: (title) => sheet.charts.find((chart) => chart.title === title) };
}

test("thinning keeps a single spike and a single dip, in their order and near their place", () => {
  const thinner = new Thinner(1, 100);
  for (let x = 0; x < 100_000; x++) thinner.add(x, [{ 41_234: 7, 41_240: -3 }[x] ?? 0]);
  const [x, y] = thinner.table();
  expect(x.length).toBeLessThanOrEqual(100);
  expect([x[0], x.at(-1)]).toEqual([0, 99_999]);
  expect(y.filter(Boolean)).toEqual([7, -3]);
  expect(Math.abs(x[y.indexOf(7)] - 41_234)).toBeLessThan(4000);
});

test("a short series is kept whole, with its gaps", () => {
  const thinner = new Thinner(1, 100);
  [1, NaN, 3, Infinity].forEach((y, x) => thinner.add(x, [y]));
  expect(thinner.table()).toEqual([
    [0, 1, 2, 3],
    [1, null, 3, null],
  ]);
});

test("a resumed run replaces what it had logged after its checkpoint", async () => {
  const run = writeRun(scratchFolder(), { returns: { 1000: 1, 2000: 2, 3000: 3 } });
  const resumed = new EventFile(join(run, "tensorboard"), 1000);
  resumed.scalars(2000, { "train/return": 20 });
  resumed.close();
  expect((await reportOf(run)).chart("Return").tables).toEqual([
    [
      [1000, 2000],
      [1, 20],
    ],
  ]);
});

test("a record that is half written is read once it is whole, and a damaged one is refused", () => {
  const folder = join(writeRun(scratchFolder(), { returns: { 1000: 1, 2000: 2 } }), "tensorboard");
  const path = join(folder, "events.out.tfevents.000001.reins");
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, -3));
  const log = new ScalarLog(folder);
  log.refresh();
  expect(log.scalars.get("train/return").values).toEqual([1]);
  appendFileSync(path, bytes.subarray(-3));
  expect([log.refresh(), log.refresh(), log.scalars.get("train/return").values]).toEqual([true, false, [1, 2]]);
  bytes[bytes.length - 6] ^= 1;
  writeFileSync(path, bytes);
  expect(() => new ScalarLog(folder).refresh()).toThrow("is damaged");
});

test("seeds of one experiment get a mean where all have values, and different experiments get none", async () => {
  const runs = scratchFolder();
  writeRun(join(runs, "a"), { seed: 0, returns: { 1000: 0, 2000: 10, 3000: 20 } });
  writeRun(join(runs, "b"), { seed: 1, returns: { 1000: 4, 2500: 34 } });
  const { chart, listing } = await reportOf(runs);
  expect(chart("Return").lines.map(({ label }) => label)).toEqual(["a", "b", "mean"]);
  expect(chart("Return").tables[2]).toEqual([
    [1000, 2000],
    [2, 17],
  ]);
  expect(listing.rows.map(({ cells }) => cells)).toEqual([
    ["a", "0", "3,000", "20"],
    ["b", "1", "2,500", "34"],
  ]);

  writeRun(join(runs, "c"), { preset: "plain", returns: { 1000: 0 } });
  expect((await reportOf(runs)).chart("Return").lines.map(({ label }) => label)).toEqual(["a", "b", "c"]);
});

test("an hour's recording makes a small report that keeps one tick's spike and its limit", async () => {
  const folder = scratchFolder();
  const edit = (tick, count) => {
    tick.position.fill(Math.sin(count / 50));
    tick.requested.fill(count === 77_777 ? 9 : Math.sin(count / 50 + 0.2));
    tick.applied.fill(Math.sin(count / 50 + 0.1));
    tick.engaged.fill(count === 77_777 ? 2 : 0);
  };
  writeRecording(folder, { episodes: 1, ticks: 108_000, edit });
  const { bytes, chart, figures } = await reportOf(folder);
  const [[seconds, limited, requested]] = chart("elbow_flex").tables;
  expect(bytes).toBeLessThan(2.5e6);
  expect(seconds[requested.indexOf(9)]).toBeCloseTo(77_777 / 30, -1);
  expect(seconds[limited.indexOf(1)]).toBeCloseTo(77_777 / 30, -1);
  expect(Object.fromEntries(figures)).toMatchObject({ Ticks: "108,000", Length: "60 min" });
});

test("a joint is plotted in the quantity that it is commanded in, against that limit", async () => {
  const folder = scratchFolder();
  const joints = [
    { name: "slide", unit: "m", mode: "position", position: [-1, 2], velocity: 3 },
    { name: "wheel", unit: "rad", mode: "velocity", position: "continuous", velocity: 5 },
  ];
  writeRecording(folder, { joints, episodes: 2, ticks: 2 });
  const { chart } = await reportOf(folder);
  expect(chart("slide")).toMatchObject({ unit: "m", limits: [-1, 2] });
  expect(chart("wheel")).toMatchObject({ unit: "rad/s", limits: [-5, 5] });
  expect(chart("wheel").tables[0].at(-1)).toEqual([0.2, 0.2, null, 0.2, 0.2]);
});

test("what cannot be reported is refused by name, and nothing is written", async () => {
  const cwd = scratchFolder();
  const [run, demos, empty] = ["run", "demos", "empty"].map((name) => join(cwd, name));
  writeRun(run, { returns: {} });
  writeRecording(demos, { episodes: 1 });
  mkdirSync(empty);
  await expect(reportOf(empty)).rejects.toThrow("empty is not a run's folder");
  await expect(reportOf([run, demos])).rejects.toThrow("demos is a recording");
  await expect(writeReport(run, { out: join(run, "config.yaml") })).rejects.toThrow("must end in .html");
  expect(await reins(["report", "nowhere"], { cwd })).toMatchObject({
    status: 2,
    stderr: "reins: nowhere does not exist.\n",
  });
  expect(existsSync(join(cwd, "report.html"))).toBe(false);
});
