import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Config, filePath } from "../../src/config/config.js";
import { convert, positiveQuantity, quantityRange } from "../../src/config/units.js";
import { InputError } from "../../src/core/errors.js";
import { scratchFolder } from "../support/cli.js";

const schema = z.strictObject({
  steps: z.int().positive().optional(),
  learningRate: z.number().optional(),
  model: filePath.optional(),
  joints: z
    .array(
      z.strictObject({
        name: z.string(),
        position: z.union([z.literal("continuous"), quantityRange("rad")]).optional(),
        velocity: positiveQuantity("rad/s"),
      }),
    )
    .optional(),
  driver: z
    .discriminatedUnion("type", [z.strictObject({ type: z.literal("a") }), z.strictObject({ type: z.literal("b") })])
    .optional(),
});

function read(text, options = {}) {
  const file = join(scratchFolder(), "my file.yaml");
  writeFileSync(file, text);
  return { file, ...Config.fromFile(file, options).parse(schema) };
}

describe("a file as people save it gives the clean file's result", () => {
  test("with no-break spaces from a web page, and lone CRs", () => {
    const { steps, joints } = read("steps:\u00a05\rjoints:\r\u00a0\u00a0- { name: a,\u00a0velocity: 1 }\r");
    expect([steps, joints]).toEqual([5, [{ name: "a", velocity: 1 }]]);
  });

  test("with a byte-order mark, CRLF, an exponent and grouped digits", () => {
    expect(read("\uFEFFsteps: 1_000_000\r\nlearningRate: 3e-4\r\n")).toMatchObject({
      steps: 1e6,
      learningRate: 0.0003,
    });
  });

  test("with anchors and merge keys", () => {
    const { joints } = read("joints:\n  - &j { name: a, velocity: 2 }\n  - { <<: *j, name: épaule }");
    expect(joints[1]).toEqual({ name: "épaule", velocity: 2 });
  });

  test("as JSON that names its schema", () => {
    expect(read('{ "$schema": "robot.json", "steps": 5 }').steps).toBe(5);
  });

  test("with a tag that the caller can read", () => {
    expect(read("steps: !dozens 2", { tags: { "!dozens": (text) => 12 * text } }).steps).toBe(24);
  });
});

test.each([
  ["90 deg", "rad", Math.PI / 2],
  ["−180°", "rad", -Math.PI],
  ["45 deg/s", "rad/s", Math.PI / 4],
  ["60 rpm", "rad/s", 2 * Math.PI],
  ["360 deg/s²", "rad/s^2", 2 * Math.PI],
  ["20ms", "s", 0.02],
  ["1.5e1 mm", "m", 0.015],
  ["40 %", "", 0.4],
])("%s converts to %s", (written, unit, expected) => {
  expect(convert(written, unit)).toBeCloseTo(expected, 12);
});

test.each([
  ["steps: 1\nstpes: 2", ':2: stpes: unknown key. Did you mean "steps"?'],
  ["zebra: 2", ":1: zebra: unknown key. Expected one of: steps, learningRate, model, joints, driver."],
  ["\n\nsteps: many", ':3: steps: expected a number, found "many".'],
  ["steps: 0", ":1: steps: expected more than 0, found 0."],
  ["joints:\n  - name: elbow\n    velocity: 3 m/s", ":3: joints.elbow.velocity: expected a number in rad/s"],
  ["joints:\n  - name: elbow\n    velocity: 1,5", 'found "1,5"'],
  ["joints:\n  - name: elbow\n    velocity: .inf", "found Infinity"],
  ["joints:\n\n  - name: elbow", ":3: joints.elbow.velocity: expected a number in rad/s"],
  ["joints: [{ name: a, max_velocity: 1 }]", 'unknown key. Did you mean "velocity"?'],
  ["joints: [{ name: a, velocity: 1, position: [2, 1] }]", "with low below high, found [2, 1]."],
  ["joints: [{ name: a, velocity: 1, position: [0, 1 m] }]", "joints.a.position.1: expected a number in rad"],
  ["joints: [{ name: a, velocity: 1, position: free }]", 'expected continuous or a list, found "free".'],
  ["driver: { type: c }", ':1: driver.type: expected a or b, found "c".'],
  ["steps: 1\nsteps: 2", ':2: the key "steps" is written twice.'],
  ["\nsteps: *many", ':2: "*many" has no anchor before it.'],
  ["driver:\n  tpye: a", ':2: driver.tpye: unknown key. Did you mean "type"?'],
  ["joints: [{ name: a, velocity: 1,5 }]", "joints.a.5: unknown key. Write a decimal with a point"],
  ["joints: [{ name: 1, velocity: 1 }]", "expected text, found 1. Put it in quotes."],
  [Buffer.from("steps: 1\n# 90°", "latin1"), ":2: this is not UTF-8 text."],
  ["steps: !degrees 1", ":1: not valid YAML. Unresolved tag: !degrees."],
  ["steps: 1\n---\nsteps: 2", ":2: not valid YAML. Expected one document"],
  ["", ":1: expected a block of keys, found nothing."],
])("%j is refused with its line and cause", (text, message) => {
  expect(() => read(text)).toThrow(InputError);
  expect(() => read(text)).toThrow(message);
});

test("input past the limits of size, nesting and aliases is refused", () => {
  expect(() => read("#".repeat(300_000))).toThrow("the limit is 262144");
  expect(() => read(`steps: ${"[".repeat(40)}${"]".repeat(40)}`)).toThrow("nested more than 32 levels");
  expect(() => read("[".repeat(20_000))).toThrow("nested more than 32 levels");
  expect(() => read(`a: &a 1\nb: [${"*a,".repeat(2000)}]`)).toThrow(":2: more than 2000 anchors and aliases");
  expect(() => read("steps: &loop [*loop]")).toThrow("nested more than 32 levels");
  const levels = [1, 2, 3, 4, 5, 6, 7, 8].map((level) => `k${level}: &k${level} [${`*k${level - 1},`.repeat(9)}]`);
  for (const seed of ["[1]", "[]"]) {
    expect(() => read([`k0: &k0 ${seed}`, ...levels].join("\n"))).toThrow("aliases expand to more than 1048576");
  }
});

test("a path is relative to the file that names it, or to the working folder when a flag does", () => {
  const { file, model } = read("model: parts/arm.xml");
  expect(model).toBe(join(file, "../parts/arm.xml"));
  expect(read("model: a.xml", { overrides: ["model=b.xml"] }).model).toBe(resolve("b.xml"));
});

test("an override replaces one value, reaches list items by name, and takes the blame for its own mistakes", () => {
  const text = "joints: [{ name: elbow, velocity: 1 }]";
  expect(read(text, { overrides: ["steps=1e3", "joints.elbow.velocity=2", "driver.type=b"] })).toMatchObject({
    steps: 1000,
    joints: [{ name: "elbow", velocity: 2 }],
    driver: { type: "b" },
  });
  expect(() => read(text, { overrides: ["step=5"] })).toThrow('--set step=5: step: unknown key. Did you mean "steps"?');
  expect(() => read(text, { overrides: ["steps"] })).toThrow("--set steps: expected KEY=VALUE");
  expect(() => read(text, { overrides: ["joints.knee.velocity=1"] })).toThrow('"knee"');
});

test("a caller's object gets the same checks, and is left unchanged", () => {
  const object = { steps: 5 };
  expect(Config.fromObject(object, "experiment", { overrides: ["steps=6"] }).parse(schema)).toEqual({ steps: 6 });
  expect(object).toEqual({ steps: 5 });
  expect(() => Config.fromObject({ steps: "x" }, "experiment").parse(schema)).toThrow("experiment: steps: expected");
});
