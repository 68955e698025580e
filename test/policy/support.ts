import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { packagePath } from "../../src/core/package.js";
import { openZip } from "../../src/policy/import/zip.js";
import { write } from "../robot/support.js";
import { scratchFolder, startReins } from "../support/cli.js";

/** scripts/make-import-fixtures.py makes these with the real tools. */
export const fixture = (name) => packagePath("test/fixtures/import", name);
export const expected = JSON.parse(readFileSync(fixture("expected.json"), "utf8"));

export const armYaml = `# On the bench by the window.
name: two-link
rate: 50
driver: { type: mujoco }
joints:
  - { name: shoulder, id: 1, position: [-1.5, 1.5], velocity: 1.0, acceleration: 8 }
  - { name: elbow, id: 2, position: [-1.0, 1.2], velocity: 2.0, acceleration: 8 }
`;

/** Slow and forgiving, for a loaded machine or an emulated processor. */
export const patientArmYaml = `${armYaml.replace("rate: 50", "rate: 5")}deadlineSeconds: 10\nstaleSeconds: 10\nlatencySeconds: 2\n`;

export const armTaskYaml = `robot: arm.yaml
task:
  name: wave
  seconds: 1
  action: { type: offset, joints: [elbow, shoulder], scale: 0.25, pose: { shoulder: 0.1, elbow: -0.2 } }
  observe:
    - positionError
    - { of: velocity, scale: 0.05 }
    - action
`;

/** The path of a file that describes a policy with six observations and two actions. */
export function armDescription(files = {}) {
  return write({ "import.yaml": armTaskYaml, "arm.yaml": armYaml, ...files });
}

/** Serves the robot as virtual servos until the test ends, and gives the robot file that connects to them. */
export async function virtualArm(robot) {
  const { child, output, finished } = startReins(["sim", "--robot", robot, "--json"]);
  onTestFinished(async () => {
    child.kill();
    await finished;
  });
  await expect.poll(() => output.stdout || output.stderr, { timeout: 100_000 }).toContain("}\n");
  return JSON.parse(output.stdout).robot;
}

/** Runs a command with no PATH, home or cache of ours, so that it can find no Python, compiler or package. */
export function runBare([command, ...args]) {
  const cwd = scratchFolder();
  return new Promise((resolve) => {
    execFile(command, args, { cwd, env: { PATH: cwd, HOME: cwd } }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

function numbers(size, ...values) {
  const bytes = Buffer.alloc(size * values.length);
  values.forEach((value, at) => bytes.writeUIntLE(value, at * size, size));
  return bytes;
}

/** A zip that stores each [name, bytes] as it is. A third item claims that it is packed, and unpacks to that size. */
export function zipOf(entries) {
  const [files, directory] = [[], []];
  for (const [name, bytes, claimed] of entries) {
    const sizes = numbers(4, crc32(bytes), bytes.length, claimed ?? bytes.length);
    const shared = Buffer.concat([numbers(2, 20, 0, claimed ? 8 : 0, 0, 0), sizes, numbers(2, name.length, 0)]);
    const place = numbers(4, 0, Buffer.concat(files).length);
    directory.push(numbers(4, 0x02014b50), numbers(2, 20), shared, numbers(2, 0, 0, 0), place, Buffer.from(name));
    files.push(numbers(4, 0x04034b50), shared, Buffer.from(name), bytes);
  }
  const [body, list] = [Buffer.concat(files), Buffer.concat(directory)];
  const end = [
    numbers(4, 0x06054b50),
    numbers(2, 0, 0, entries.length, entries.length),
    numbers(4, list.length, body.length),
  ];
  return Buffer.concat([body, list, ...end, numbers(2, 0)]);
}

/** The path of a copy of a Stable-Baselines3 zip, with `change` applied to the text of its settings. */
export async function editedZip(name, change) {
  const zip = await openZip(readFileSync(fixture(name)));
  const data = Buffer.from(change((await zip.read("data")).toString()));
  return write({
    "model.zip": zipOf([
      ["data", data],
      ["policy.pth", await zip.read("policy.pth")],
    ]),
  });
}
