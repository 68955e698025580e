import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { Checkpoint, writeCheckpoint } from "../../src/store/checkpoint.js";
import { scratchFolder } from "../support/cli.js";

async function* arrays(...values) {
  yield ["empty", new Uint8Array()];
  yield ["values", Float32Array.of(0, ...values).subarray(1)];
}

function readBack(path) {
  const checkpoint = new Checkpoint(path);
  try {
    return { about: checkpoint.about, values: [...new Float32Array(checkpoint.load("values"))] };
  } finally {
    checkpoint.close();
  }
}

it("a save that fails part way leaves the checkpoint before it, and no litter", async () => {
  const folder = scratchFolder();
  const path = join(folder, "checkpoint.bin");
  await writeCheckpoint(path, { name: "naïve" }, arrays(1, 2));
  async function* failing() {
    yield* arrays(3, 4);
    throw new Error("disk full");
  }
  await expect(writeCheckpoint(path, {}, failing())).rejects.toThrow("disk full");
  expect(readBack(path)).toEqual({ about: { name: "naïve" }, values: [1, 2] });
  expect(readdirSync(folder)).toEqual(["checkpoint.bin"]);
});

it("a checkpoint with any byte changed, or cut at any byte, is refused", async () => {
  const path = join(scratchFolder(), "checkpoint.bin");
  await writeCheckpoint(path, {}, arrays(1, 2, 3));
  const whole = readFileSync(path);
  for (let index = 0; index < whole.length; index++) {
    for (const damaged of [whole.with(index, whole[index] ^ 0x10), whole.subarray(0, index)]) {
      writeFileSync(path, damaged);
      expect(() => readBack(path), `byte ${index}`).toThrow(InputError);
    }
  }
});

it("a checkpoint that ends in zeros, as after a copy that failed, is refused", async () => {
  const path = join(scratchFolder(), "checkpoint.bin");
  await writeCheckpoint(path, {}, arrays(1, 2, 3));
  writeFileSync(path, readFileSync(path).fill(0, 20));
  expect(() => readBack(path)).toThrow("checkpoint.bin is not a usable checkpoint: it is cut short.");
  expect(() => readBack(scratchFolder())).toThrow("it is not a file");
});
