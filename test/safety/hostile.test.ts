import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createRobotState } from "../../src/core/driver.js";
import { Random } from "../../src/core/random.js";
import { Gate } from "../../src/safety/gate.js";
import { Checker } from "../support/gate-checker.mjs";
import { motor, servo, slide } from "../support/gate-rig.js";
import { hostileRun } from "../support/hostile-run.mjs";

test("every command is finite and within every limit, under hostile commands, jitter and delay", async () => {
  const property = fc.property(fc.noShrink(fc.noBias(fc.nat())), (seed) => {
    hostileRun({ Gate, createRobotState, Random }, seed, 800);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test.each([
  ["is not finite", servo(), [NaN]],
  ["is out of bounds", servo({ position: [-1, 0.001] }), [0.0015]],
  ["the step is", servo({ acceleration: 1000 }), [0.021]],
  ["acceleration is", servo(), [0.001, 0.006]],
  ["jerk is", servo({ jerk: 100 }), [0.001]],
  ["overshoots", servo(), [0.001, 0.003, 0.006]],
  ["is out of bounds", slide({ acceleration: 1000 }), [1.1]],
  ["the change of velocity is", slide(), [0.17]],
  ["jerk is", slide({ jerk: 100 }), [0.05]],
  ["is out of bounds", motor(), [2.1]],
  ["the change of effort is", motor({ effortRate: 10 }), [0.21]],
])("the checker itself finds a breach: %s, case %#", (breach, joint, commands) => {
  const checker = new Checker({ rate: 50, joints: [joint] }, [0], 0, 0.1);
  const wanted = breach === "overshoots" ? [0.005] : undefined;
  expect(() => commands.forEach((value, tick) => checker.judge([value], (tick + 1) / 50, wanted))).toThrow(breach);
});
