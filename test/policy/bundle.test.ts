import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { readModel } from "../../src/robot/model/read.js";
import { bundle } from "../../src/workflows/bundle.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { importPolicy } from "../../src/workflows/import-policy.js";
import { twoLinkXml, write } from "../robot/support.js";
import { reins, scratchFolder } from "../support/cli.js";
import { armDescription, armYaml, fixture, patientArmYaml, runBare, virtualArm } from "./support.js";

const taskModule = `export default ({ compose }: { compose: (definition: object) => object }) => compose({
  name: "wave", seconds: 1, action: { type: "offset", pose: 0, scale: 0.25 }, observe: ["position", "command", "action"],
});`;

async function armPolicy(files = {}) {
  const env = armDescription(files);
  const { policy } = await importPolicy(fixture("playground.onnx"), { env, out: dirname(env) });
  return { policy, folder: dirname(env), robot: join(dirname(env), "arm.yaml") };
}

test("a bundle under 15 MB drives servos and records, moved elsewhere and with nothing but Node", async () => {
  const files = {
    "import.yaml": "robot: arm.yaml\ntask: wave.ts\n",
    "wave.ts": taskModule,
    "arm.yaml": patientArmYaml,
  };
  const { policy, folder, robot } = await armPolicy(files);
  const args = ["bundle", policy, "--robot", await virtualArm(robot), "--task", "wave.ts", "--json"];
  const { json, stderr } = await reins(args, { cwd: folder });
  expect(json?.bytes, stderr).toBeLessThan(15e6);
  const moved = join(scratchFolder(), "on the box");
  cpSync(json.folder, moved, { recursive: true });
  rmSync(folder, { recursive: true });

  const recording = join(scratchFolder(), "recording");
  const ran = await runBare([
    process.execPath,
    join(moved, "run.js"),
    "--arm",
    "--duration",
    "0.5",
    "--record",
    recording,
    "--json",
  ]);
  expect(JSON.parse(ran.stdout), ran.stderr).toMatchObject({ fault: null, sent: true });
  expect(readdirSync(recording).join()).toContain(".mcap");

  const training = await runBare([process.execPath, join(moved, "reins.js"), "train", "Pendulum-v1"]);
  expect(training).toMatchObject({ status: 1, stderr: expect.stringContaining("which a bundle leaves out") });
});

test("an older Node is refused before anything runs", async () => {
  const { policy, robot } = await armPolicy();
  const { folder } = await bundle(policy, { robot, out: scratchFolder() });
  const older = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "24.1.0" })';
  expect(await runBare([process.execPath, "--import", older, join(folder, "run.js")])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^Reins needs Node 26 or later, but .* is 24.1.0.\n$/),
  });
});

test("compiled code that is damaged, or is from another build, is not run", async () => {
  const { policy, robot } = await armPolicy();
  const runtime = join((await bundle(policy, { robot, out: scratchFolder() })).folder, "runtime");
  const help = async () => (await runBare([process.execPath, join(runtime, "start.cjs"), "help"])).stdout;
  expect(await help()).toContain("Soft Actor-Critic");
  const cache = join(
    runtime,
    readdirSync(runtime).find((name) => name.endsWith(".cache")),
  );
  const { ino } = statSync(cache);
  expect(await help()).toContain("Soft Actor-Critic");
  expect(statSync(cache).ino).toBe(ino);

  const replaceIn = (path, from, to) =>
    writeFileSync(path, readFileSync(path, "latin1").replaceAll(from, to), "latin1");
  replaceIn(cache, "Soft Actor", "Torn Actor");
  expect(await help()).toContain("Soft Actor-Critic");
  replaceIn(join(runtime, "command.js"), "Soft Actor", "Next Actor");
  expect(await help()).toContain("Next Actor-Critic");
});

test("the robot file keeps its comments, and takes its model and the calibration beside it along", async () => {
  const { policy } = await armPolicy();
  const servo = (id) => ({ id, drive_mode: 0, homing_offset: 0, range_min: 100, range_max: 4000 });
  const calibration = JSON.stringify({ shoulder: servo(1), elbow: servo(2) });
  const robot = write({
    "arm.yaml": `${armYaml.replace("type: mujoco", "type: feetech, port: /dev/ttyACM0")}model: models/main.xml\n`,
    "two-link.calibration.json": calibration,
    "models/main.xml": '<mujoco><include file="links.xml"/></mujoco>',
    "models/links.xml": twoLinkXml,
  });
  const { folder } = await bundle(policy, { robot, out: scratchFolder() });
  rmSync(dirname(robot), { recursive: true });

  expect(readFileSync(join(folder, "robot.yaml"), "utf8")).toContain("# On the bench by the window.");
  const { driver, modelPath } = loadRobot(join(folder, "robot.yaml"));
  expect(driver.value).toEqual({ type: "feetech", port: "/dev/ttyACM0", calibration: "calibration.json" });
  expect(readFileSync(join(folder, "calibration.json"), "utf8")).toBe(calibration);
  expect(readModel(modelPath).joints.map(({ name }) => name)).toEqual(["shoulder", "elbow"]);
});

test("a bundle that could not run is refused, and a folder in use is left alone", async () => {
  const { policy, folder, robot } = await armPolicy();
  const out = join(folder, "out");
  const faster = write({ "arm.yaml": armYaml.replace("rate: 50", "rate: 100") });
  await expect(bundle(policy, { robot: faster, out })).rejects.toThrow("trained with 50 Hz");
  await expect(bundle(packagePath("test/fixtures/run-v1"), { robot, out })).rejects.toThrow("not for a robot");
  expect(existsSync(out)).toBe(false);
  await expect(bundle(policy, { robot, out: folder })).rejects.toThrow("already exists");
});

test("a robot file that was pasted from a web page means the same in the bundle", async () => {
  const pasted = `\uFEFF${armYaml.replaceAll("  - ", "\u00a0\u00a0- ").replace("rate: 50", "rate:\u00a05_0")}`;
  const { policy, robot } = await armPolicy({ "arm.yaml": pasted.replaceAll("\n", "\r") });
  const { folder } = await bundle(policy, { robot, out: scratchFolder() });
  expect(loadRobot(join(folder, "robot.yaml")).limits).toMatchObject({
    rate: 50,
    joints: [{ velocity: 1 }, { velocity: 2 }],
  });
});
