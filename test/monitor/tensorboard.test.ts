import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EventFile } from "../../src/monitor/tensorboard.js";
import { scratchFolder } from "../support/cli.js";

test("a scalar is on disk before the file is closed, framed as TensorBoard frames it", () => {
  const folder = scratchFolder();
  const events = new EventFile(folder);
  events.scalars(300, { loss: 1.5 });
  const hex = readFileSync(join(folder, readdirSync(folder)[0]), "hex");
  events.close();
  // The length and its checksum, as TensorBoard's own writer begins a file; then step 300, "loss" and 1.5.
  expect(hex).toMatch(/^1800000000000000a37f4b22.*10ac022a0d0a0b0a046c6f7373150000c03f.{8}$/);
});

test("each resume adds a file whose name sorts last", () => {
  const folder = scratchFolder();
  for (let resumes = 0; resumes < 11; resumes++) {
    const before = readdirSync(folder).sort();
    new EventFile(folder).close();
    expect(readdirSync(folder).sort().slice(0, -1)).toEqual(before);
  }
});
