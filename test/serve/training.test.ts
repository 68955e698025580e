import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { evaluate, openServed, serve, train } from "../../dist/src/index.js";
import { scratchFolder } from "../support/cli.js";
import { environmentContract } from "../support/environment-contract.js";
import { serveReach, serveRobot, token } from "./support.js";

let pendulum;
beforeAll(async () => {
  pendulum = await serve("Pendulum-v1", { listen: 0, token });
});
afterAll(() => pendulum.close());

environmentContract("a served simulation", (copies) => openServed(pendulum.url, { copies, token }));

test("no source that a policy file can hold makes a connection", async () => {
  vi.stubEnv("REINS_TOKEN", token);
  const { url } = pendulum;
  const scoring = (source) => evaluate({ spec: { source }, act() {} }, { episodes: 1 });
  await expect(scoring({ kind: "served", served: url, url })).rejects.toThrow('of the kind "served"');
  await expect(scoring(url)).rejects.toThrow(/Cannot (open|import)|module/i);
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
