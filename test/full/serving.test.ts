import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { makeVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { serve } from "../../dist/src/index.js";
import { packagePath } from "../../src/core/package.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { reach, small, token, until, withToken } from "../serve/support.js";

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
