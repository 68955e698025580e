import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { fileSchemas } from "../../scripts/file-schemas.mjs";
import { packagePath } from "../../src/core/package.js";
import { examples } from "../docs/support.js";

const read = (...path) => readFileSync(packagePath(...path), "utf8");
const published = Object.fromEntries(
  readdirSync(packagePath("schemas")).map((name) => [name, JSON.parse(read("schemas", name))]),
);
const ajv = new Ajv({ schemas: published, strictTypes: false, validateFormats: false });

/** As an editor finds them: with a plain YAML parser, and nothing of Reins. */
function mistakesIn(kind, text) {
  return ajv.validate(`${kind}.json`, parse(text, { merge: true })) ? "" : ajv.errorsText();
}

test("the published schemas are what `npm run schemas` writes", () => {
  expect(published).toEqual(JSON.parse(JSON.stringify(fileSchemas)));
  expect(JSON.parse(read("package.json")).files).toContain("schemas");
});

test.each(["robot", "task", "experiment"])(
  "every shipped %s passes its schema, and fails with any key misspelt",
  (kind) => {
    const names = readdirSync(packagePath("configs", `${kind}s`), { recursive: true }).filter((it) =>
      it.endsWith(".yaml"),
    );
    expect(names.length).toBeGreaterThan(3);
    for (const name of names) {
      const text = read("configs", `${kind}s`, name);
      expect(mistakesIn(kind, text), name).toBe("");
      for (const [key] of text.matchAll(/^\w+(?=:)/gm)) {
        expect(mistakesIn(kind, text.replace(new RegExp(`^${key}:`, "m"), `${key}x:`)), key).not.toBe("");
      }
    }
  },
);

const [robot] = examples("config.md", "yaml");

test.each(["robots.md", "serial.md", "ros.md", "config.md"])("the robots and drivers in docs/%s pass", (name) => {
  const texts = examples(name, "yaml").filter((text) => /^(driver|rate):/m.test(text));
  expect(texts).not.toEqual([]);
  for (const text of texts) {
    const whole = { ...parse(robot, { merge: true }), ...parse(text, { merge: true }) };
    expect(mistakesIn("robot", JSON.stringify(whole)), text).toBe("");
  }
});

test.each([
  ["60 deg/s", "60 mm/s"],
  ["acceleration: 8", "acceleration: -8"],
  ["jerk: 1_000", "mode: effort"],
  ["jerk:", "jrek:"],
  ["joints:", "driver: { type: feetech, port: /dev/ttyACM0, baud: 12 }\njoints:"],
])("an editor marks a robot file where %j becomes %j", (written, mistaken) => {
  expect(mistakesIn("robot", robot.replace(written, mistaken))).not.toBe("");
});

test("an experiment's own task and each algorithm's section are checked", () => {
  const text = "robot: arm.yaml\ntask: { name: a, seconds: 1, observe: [position] }\nalgorithm: td3\ntd3: { nStep: 3 }";
  expect(mistakesIn("experiment", text)).toBe("");
  expect(mistakesIn("experiment", text.replace("position", "positon"))).not.toBe("");
  expect(mistakesIn("experiment", text.replace("nStep", "temperature"))).not.toBe("");
});

test("a calibration passes in our form and LeRobot's", () => {
  const joints = { elbow: { id: 3, drive_mode: 0, homing_offset: -1200, range_min: 900, range_max: 3100 } };
  expect(mistakesIn("calibration", JSON.stringify(joints))).toBe("");
  expect(mistakesIn("calibration", JSON.stringify({ version: 1, joints }))).toBe("");
  expect(mistakesIn("calibration", JSON.stringify(joints).replace("range_min", "min"))).not.toBe("");
});
