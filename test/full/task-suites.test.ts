// Gymnasium tasks that have a Python environment of their own.
import { expect, test } from "vitest";
import { reins, scratchFolder } from "../support/cli.js";

// Box2D is compiled on first use.
test.each(["LunarLander-v3", "BipedalWalker-v3", "gymnasium_robotics:FetchPickAndPlace-v4"])(
  "%s installs itself, trains and is scored",
  { timeout: 900_000 },
  async (id) => {
    const cwd = scratchFolder();
    const flags = ["--steps", "100", "--device", "cpu", "--set", "evaluation.episodes=0", "--out", "run", "--json"];
    const trained = await reins(["train", id, ...flags], { cwd });
    expect(trained.status, trained.stderr).toBe(0);
    const { json, stderr } = await reins(["eval", "run", "--episodes", "1", "--json"], { cwd });
    expect(json?.meanReturn, stderr).toBeTypeOf("number");
  },
);
