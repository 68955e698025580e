import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { loadTask } from "../../src/robot/tasks/load.js";
import { builtInReadings } from "../../src/robot/tasks/readings/index.js";
import { TaskState } from "../../src/robot/tasks/state.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { twoLinkExperiment } from "../robot/support.js";
import { scratchFolder } from "../support/cli.js";
import { driverContract } from "../support/driver-contract.js";
import { FakeClock, twoLink } from "../support/fake-robot.js";
import { examples } from "./support.js";

/** Imports the page's example of a file, as if it stood at its path. */
function importExample(path) {
  const code = examples("architecture.md", "ts").find((example) => example.startsWith(`// ${path}`));
  const located = (name) =>
    name.startsWith(".") ? packagePath(dirname(path), name.replace(/js$/, "ts")) : packagePath("node_modules", name);
  const file = join(scratchFolder(), "example.ts");
  writeFileSync(
    file,
    code.replaceAll(/from "(.*)"/g, (_, name) => `from ${JSON.stringify(located(name))}`),
  );
  return import(file);
}

driverContract("The example driver", async () => {
  const robot = loadRobot({ ...twoLink, driver: { type: "ideal", start: 0.3 } });
  const { openIdeal } = await importExample("adapters/ideal/driver.ts");
  return { driver: await openIdeal(robot, {}), limits: robot.limits, clock: new FakeClock() };
});

test("the example term, once listed, gives a task its reward", async () => {
  Object.assign(builtInReadings, (await importExample("src/robot/tasks/readings/power.ts")).powerReadings);
  onTestFinished(() => delete builtInReadings.power);
  const reward = [{ of: "power", weight: -0.01 }];
  const { source } = twoLinkExperiment({ name: "test", seconds: 1, observe: ["position"], reward });
  const task = await loadTask(source);
  const state = new TaskState(task, source.robot);
  state.effort.set([1, 2]);
  state.velocity.set([3, 2]);
  expect(task.reward(state)).toBeCloseTo(-0.05, 9);
});
