import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { makeVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { serve, startRun } from "../../dist/src/index.js";
import { packagePath } from "../../src/core/package.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { FakeClock, FakeDriver } from "../support/fake-robot.js";
import { reach, serveReach, small, so101, so101Home, token, until, withToken } from "../serve/support.js";

test("the client installs by path, under the name that LeRobot looks for, and draws a served experiment", async () => {
  const venv = join(scratchFolder(), "venv");
  await makeVenv(venv, [packagePath("adapters/python-client")], {});
  const { url, close } = await serve(reach, { listen: 0, token });
  onTestFinished(close);
  const code = `
import importlib.metadata, json, sys
from gymnasium.utils.env_checker import check_env
from reins_client import ReinsEnv
with ReinsEnv(sys.argv[1], render_mode="rgb_array") as env:
    check_env(env)
    picture = env.render()
about = importlib.metadata.metadata("lerobot_robot_reins")
print(json.dumps([about["Name"], about["Version"], picture.shape[2], bool(picture.std() > 5)]))`;
  const { stdout } = await promisify(execFile)(pythonIn(venv), ["-c", code, url], withToken);
  const { version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  expect(JSON.parse(stdout)).toEqual(["lerobot_robot_reins", version, 3, true]);
}, 300_000);

test("training on `reins serve` of a simulation gives the very policy that local training does", async () => {
  const cwd = scratchFolder();
  const server = startReins(["serve", "Pendulum-v1", "--listen", "0", "--json"]);
  try {
    const { url, token: given } = JSON.parse(await until(() => server.output.stdout));
    const flags = ["--steps", "60", "--set", "copies=2", "--set", "sac.randomSteps=20", ...small];
    const env = { ...process.env, REINS_TOKEN: given };
    const policies = [];
    for (const [name, where] of Object.entries({ served: url, local: "Pendulum-v1" })) {
      writeFileSync(join(cwd, `${name}.yaml`), `env: ${where}\nevaluation: { episodes: 1 }\n`);
      const { json, stderr } = await reins(["train", `${name}.yaml`, "--out", name, ...flags], { cwd, env });
      expect(json?.evaluation.episodes, stderr).toBe(1);
      policies.push(readFileSync(join(cwd, name, "policy.onnx")));
    }
    expect(policies[0].equals(policies[1])).toBe(true);
  } finally {
    server.child.kill("SIGINT");
  }
  expect(await server.finished).toMatchObject({ status: 0, json: { fault: null } });
});

test("a workstation trains on a served robot, resumes and scores it there, and the policy runs on it", async () => {
  const lines = [];
  const { url, driver, fault, close } = await serveReach({ report: (line) => lines.push(line) });
  const out = join(scratchFolder(), "run");
  const flags = ["--steps", "40", "--set", "sac.randomSteps=20", "--out", out, ...small];
  const trained = await reins(["train", url, ...flags], withToken);
  expect(trained, trained.stderr).toMatchObject({ status: 0, json: { steps: 40 } });
  expect(trained.json.updates).toBeGreaterThan(0);
  expect(lines.filter((line) => line.includes("has command"))).toHaveLength(1);
  expect(driver.writes.at(-1)).not.toEqual(so101Home);

  const resumed = await reins(["train", "--resume", out, "--steps", "50", "--json"], withToken);
  expect(resumed, resumed.stderr).toMatchObject({ status: 0, json: { steps: 50 } });
  const scored = await reins(["eval", out, "--env", url, "--episodes", "1", "--json"], withToken);
  expect(scored, scored.stderr).toMatchObject({ status: 0, json: { episodes: 1, faults: 0 } });
  expect(fault()).toBeNull();

  const commands = () => lines.filter((line) => line.includes("has command")).length;
  const cut = startReins(["train", "--resume", out, "--steps", "100000"], withToken);
  await until(() => commands() === 4 && cut.output.stderr.includes("Engine"));
  await close();
  expect(await cut.finished).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/checkpoint of step \d+ is kept/),
  });

  for (const file of readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())) {
    expect(readFileSync(join(file.parentPath, file.name)).includes(token), file.name).toBe(false);
  }
  expect(readFileSync(trained.json.policy).includes("ws://")).toBe(false);
  const options = { robot: so101, arm: true, driver: new FakeDriver(so101Home), clock: new FakeClock() };
  const run = await startRun(out, { ...options, signals: { goal: [0.2, 0, 0.15] }, durationSeconds: 1 });
  expect(await run.finished).toMatchObject({ ticks: 25, fault: null });
});
