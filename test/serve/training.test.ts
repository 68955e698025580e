import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { evaluate, loadPolicy, openServed, serve, startRun } from "../../dist/src/index.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { environmentContract } from "../support/environment-contract.js";
import { FakeClock, FakeDriver } from "../support/fake-robot.js";
import { serveReach, serveRobot, so101, so101Home, token, until, withToken } from "./support.js";

const small = ["--threads", "1", "--device", "cpu", "--set", "sac.hidden=[16]", "--set", "sac.batchSize=16", "--json"];

let pendulum;
beforeAll(async () => {
  pendulum = await serve("Pendulum-v1", { listen: 0, token });
});
afterAll(() => pendulum.close());

environmentContract("a served simulation", (copies) => openServed(pendulum.url, { copies, token }));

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
  await close();

  for (const file of readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())) {
    expect(readFileSync(join(file.parentPath, file.name)).includes(token), file.name).toBe(false);
  }
  expect(readFileSync(trained.json.policy).includes("ws://")).toBe(false);
  const options = { robot: so101, arm: true, driver: new FakeDriver(so101Home), clock: new FakeClock() };
  const run = await startRun(out, { ...options, signals: { goal: [0.2, 0, 0.15] }, durationSeconds: 1 });
  expect(await run.finished).toMatchObject({ ticks: 25, fault: null });

  // No source that a policy file can hold makes a connection.
  const { spec, act } = await loadPolicy(out);
  const served = { kind: "served", served: pendulum.url, url: pendulum.url };
  await expect(evaluate({ spec: { ...spec, source: served }, act })).rejects.toThrow('of the kind "served"');
});

test("a robot that cannot move, has no task or would be evaluated meanwhile is refused for training", async () => {
  const cwd = scratchFolder();
  const refusal = async ({ url }, ...flags) => {
    const { status, stderr } = await reins(["train", url, ...flags], { ...withToken, cwd });
    return `${status} ${stderr}`;
  };
  expect(await refusal(await serveRobot())).toMatch(/^2 .*no task/);
  expect(await refusal(await serveReach({ arm: false }))).toMatch(/^2 .*--arm/);
  expect(await refusal(await serveReach(), "--set", "evaluation.episodes=2")).toMatch(/^2 .*not evaluated/);
  expect(readdirSync(cwd)).toEqual([]);
});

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
