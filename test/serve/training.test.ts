import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { evaluate, loadPolicy, openServed, serve, startRun, train } from "../../dist/src/index.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { environmentContract } from "../support/environment-contract.js";
import { FakeClock, FakeDriver } from "../support/fake-robot.js";
import { serveReach, serveRobot, small, so101, so101Home, token, until, withToken } from "./support.js";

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

  // No source that a policy file can hold makes a connection.
  const policy = await loadPolicy(out);
  const served = { kind: "served", served: pendulum.url, url: pendulum.url };
  await expect(evaluate({ ...policy, spec: { ...policy.spec, source: served } })).rejects.toThrow(
    'of the kind "served"',
  );
});

test("a robot that cannot move, has no task or would be evaluated meanwhile is refused for training", async () => {
  vi.stubEnv("REINS_TOKEN", token);
  const parent = scratchFolder();
  const training = ({ url }, ...set) => train(url, { set, out: join(parent, "run") });
  await expect(training(await serveRobot())).rejects.toThrow("no task");
  await expect(training(await serveReach({ arm: false }))).rejects.toThrow("--arm");
  await expect(training(await serveReach(), "evaluation.episodes=2")).rejects.toThrow("not evaluated");
  expect(readdirSync(parent)).toEqual([]);
});
