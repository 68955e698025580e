import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { identifyRecording, reportGap, startIdentification, train } from "../../dist/src/index.js";
import { withSimulation } from "../../scripts/bench/virtual-bus.mjs";
import { mistakes, planted } from "../sim-to-real/support.js";
import { reins, scratchFolder } from "../support/cli.js";
import { FakeClock } from "../support/fake-robot.js";

const shipped = (name) => `configs/robots/${name}.yaml`;

/** Records the moves of a shipped robot whose model has had `edit` made to its text. */
async function movesOf(name, edit = (xml) => xml, options = {}) {
  const out = scratchFolder();
  const model = join(out, "true.xml");
  writeFileSync(model, edit(readFileSync(`configs/robots/${name}.xml`, "utf8")));
  const robot = { ...parse(readFileSync(shipped(name), "utf8")), model };
  const started = await startIdentification({
    robot,
    out,
    faultFolder: out,
    clock: new FakeClock(),
    durationSeconds: 8,
    ...options,
  });
  const { fault, recording } = await started.finished;
  expect(fault).toBeNull();
  return recording.folder;
}

test("changes that are hidden in a serial arm are found, and the result trains", async () => {
  const out = scratchFolder();
  const patient = join(out, "patient.yaml");
  const model = join(process.cwd(), "configs/robots/so101.xml");
  // A loaded machine stalls the virtual servos.
  const changes = { model, staleSeconds: 3, latencySeconds: 1 };
  writeFileSync(patient, JSON.stringify({ ...parse(readFileSync(shipped("so101"), "utf8")), ...changes }));
  const { status, json } = await withSimulation(
    patient,
    "feetech",
    ({ robot }) =>
      reins(["identify", "--robot", robot, "--arm", "--out", out, "--duration", "12", "--json"], { cwd: out }),
    ["--delay", "60 ms", "--payload", "100 g", "--gain", "0.5", "--backlash", "1 deg"],
  );
  expect(status).toBe(0);
  expect(Math.abs(json.delaySeconds - 0.06)).toBeLessThan(0.04);
  expect(json.joints.map(({ gain }) => Math.abs(gain / 0.5 - 1) < 0.2)).toEqual(Array(5).fill(true));
  expect(json.payloadKg).toBeCloseTo(0.1, 1);
  expect(json.errorAfter).toBeLessThan(json.errorBefore / 4);
  const trained = await train(json.experiment, { steps: 640, out: join(out, "run"), set: ["evaluation.episodes=0"] });
  expect(trained.steps).toBe(640);
});

test("the gap report names each planted mistake on an arm with a model, and none on a clean run", async () => {
  const moves = await movesOf("so101", undefined, { joints: ["shoulder_pan", "shoulder_lift"] });
  const out = join(scratchFolder(), "gap.html");
  const kindsIn = async (recording) =>
    (await reportGap(recording, { robot: shipped("so101"), out })).mistakes.map(({ kind }) => kind);
  expect((await reins(["gap", moves, "--robot", shipped("so101"), "--out", out, "--json"])).json.mistakes).toEqual([]);
  for (const [kind, , , change] of mistakes) expect(await kindsIn(planted(moves, change))).toEqual([kind]);
});

test.each([
  ["pendulum", "damping", 4, ['damping="0.001"', 'damping="0.004"']],
  ["rover", "gain", 0.4, ['kv="0.2"', 'kv="0.08"']],
])("a %s's %s, changed by a factor of %d, is found from a recording", async (name, key, factor, change) => {
  const moves = await movesOf(name, (xml) => xml.replace(...change));
  const fit = await identifyRecording(moves, { robot: shipped(name), out: scratchFolder() });
  expect(fit.delaySeconds).toBeLessThan(0.02);
  for (const joint of fit.joints) expect(Math.abs(joint[key] / factor - 1)).toBeLessThan(0.2);
});
