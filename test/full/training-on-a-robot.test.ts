import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
// Built, since the learner's process runs without a compiler.
import { resumeRobotTraining, startRobotTraining } from "../../dist/src/workflows/train-on-robot.js";
import { scratchFolder } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";

describe("training on a robot", () => {
  function setUp(changes = {}) {
    const folder = scratchFolder();
    const robot = join(folder, "arm.yaml");
    writeFileSync(robot, JSON.stringify(twoLink));
    const task = {
      name: "rest",
      seconds: 0.5,
      observe: ["position"],
      reward: [{ of: "position", weight: -1 }],
      ...changes,
    };
    const experiment = { robot, task, sac: { hidden: [8], batchSize: 8, replayCapacity: 1000 } };
    const options = () => ({
      driver: new FakeDriver(),
      clock: new FakeClock(),
      arm: true,
      device: "cpu",
      faultFolder: folder,
    });
    return { experiment, options, out: join(folder, "run") };
  }

  test("needs --arm, and leaves nothing behind without it", async () => {
    const { experiment, options, out } = setUp();
    const unarmed = { ...options(), arm: false, out };
    await expect(startRobotTraining(experiment, unarmed)).rejects.toMatchObject({
      exitStatus: 2,
      message: expect.stringContaining("--arm"),
    });
    expect([unarmed.driver.calls, existsSync(out)]).toEqual([["close"], false]);
  });

  test("saves when it is stopped, goes on from there, and stops the robot if the learner dies", async () => {
    const { experiment, options, out } = setUp();
    const first = options();
    const training = await startRobotTraining(experiment, { ...first, out, set: ["sac.randomSteps=10"] });
    training.observe({ ticked: () => first.driver.readTimes.length === 100 && training.stop() });
    const stopped = await training.finished;
    expect(stopped).toMatchObject({ interrupted: true, fault: { rule: "operator" }, policy: join(out, "policy.onnx") });
    expect(stopped.steps).toBeGreaterThan(25);

    const other = setUp({ observe: ["command"] });
    await expect(startRobotTraining(other.experiment, { ...options(), from: out })).rejects.toThrow("another task");

    const [second, lines] = [options(), []];
    const resumed = await resumeRobotTraining(out, { ...second, steps: 1e9, report: (line) => lines.push(line) });
    await expect
      .poll(() => lines.find((line) => line.startsWith("Episode")), { timeout: 60_000 })
      .toContain(`Step ${stopped.steps + 25} of`);
    process.kill(Number(readFileSync(join(out, "training.pid"), "utf8")), "SIGKILL");
    await expect(resumed.finished).rejects.toThrow("The learner died (SIGKILL)");
    expect([...second.driver.state.velocity].map(Math.abs)).toEqual([0, 0]);
    expect(second.driver.calls).toEqual(["enable", "close"]);
  });
});
