import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { packagePath } from "../../src/core/package.js";

test("importing the library loads neither TensorFlow.js nor koffi", () => {
  const script = `
    import "reins";
    import { createRequire } from "node:module";
    console.log(Object.keys(createRequire(process.cwd() + "/").cache).join("\\n"));`;
  const options = { cwd: packagePath(), encoding: "utf8" };
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script], options);
  expect(loaded).toContain("node_modules/yaml");
  expect(loaded).not.toMatch(/@tensorflow|koffi/);
});
