import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { EventFile } from "../../src/monitor/tensorboard.js";
import { scratchFolder } from "../support/cli.js";

const reader = `
import json, sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
events = EventAccumulator(sys.argv[1]).Reload()
print(json.dumps({tag: [[e.step, e.value] for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]}))`;

let python;
beforeAll(async () => {
  python = await pythonWith("checks");
});

test("TensorBoard's reader sees one curve across a crash and a resume from an earlier checkpoint", () => {
  const folder = scratchFolder();
  const first = new EventFile(folder);
  for (const step of [100, 200, 300, 400]) first.scalars(step, { "train/return": step / 8, durée: 0 });
  first.close();
  appendFileSync(join(folder, readdirSync(folder)[0]), Uint8Array.of(40, 0, 0));
  const resumed = new EventFile(folder, 200);
  resumed.scalars(300, { "train/return": -1 });
  resumed.close();

  expect(JSON.parse(execFileSync(python, ["-c", reader, folder], { encoding: "utf8" }))).toEqual({
    "train/return": [
      [100, 12.5],
      [200, 25],
      [300, -1],
    ],
    durée: [
      [100, 0],
      [200, 0],
    ],
  });
});
