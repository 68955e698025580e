import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { decodePolicy } from "../../src/policy/file.js";
import { encodeForeign } from "../../src/policy/import/foreign.js";
import { readSb3 } from "../../src/policy/import/sb3.js";
import { loadPolicy } from "../../src/policy/load.js";
import { importPolicy } from "../../src/workflows/import-policy.js";
import { write } from "../robot/support.js";
import { reins, scratchFolder } from "../support/cli.js";
import { expectClose } from "../support/close.js";
import { actionFor } from "../support/learning.js";
import { boxSpace } from "../support/toy-environment.js";
import { editedZip, expected, fixture, zipOf } from "./support.js";

/** Imports a zip for the spaces that the fixture `name` was trained with, which saves starting a simulator. */
async function actionsOf(path, name, options = {}, bounds = expected[name]) {
  const { observations } = expected[name];
  const spaces = {
    observation: boxSpace(observations[0].length),
    action: boxSpace(bounds.low.length, bounds.low, bounds.high),
  };
  const spec = { name: "Toy", source: { kind: "toy" }, periodSeconds: null, ...spaces };
  const policy = decodePolicy(encodeForeign(await readSb3(readFileSync(path), path, options), spec), path);
  return observations.flatMap((observation) => actionFor(policy, observation));
}

const refusal = (path) => importPolicy(path, { env: "Pendulum-v1", out: scratchFolder() }).catch((error) => error);

test("a policy that Stable-Baselines3 trained gives its actions to 1e-5, and its returns", async () => {
  const out = scratchFolder();
  const imported = await reins(["import", fixture("sb3-pendulum.zip"), "--env", "Pendulum-v1", "--out", out, "--json"]);
  expect(imported.json, imported.stderr).toMatchObject({ policy: join(out, "policy.onnx"), from: "stable-baselines3" });
  const { observations, actions, returns } = expected["sb3-pendulum.zip"];
  const policy = await loadPolicy(out);
  expectClose(
    observations.flatMap((observation) => actionFor(policy, observation)),
    actions.flat(),
    1e-5,
  );
  expectClose((await reins(["eval", out, "--episodes", "3", "--json"])).json.returns, returns, 0.05);
});

test.each(["deep", "linear", "sde", "sde-clip", "sde-unclipped"])(
  "the %s actor acts as in Stable-Baselines3",
  async (kind) => {
    const name = `sb3-${kind}.zip`;
    expectClose(await actionsOf(fixture(name), name), expected[name].actions.flat(), 1e-5);
  },
);

test.each(Object.entries(expected["sb3-activation.zip"].activations))(
  "%s acts as in PyTorch",
  async (name, actions) => {
    const path = await editedZip("sb3-activation.zip", (text) => text.replace("activation.Tanh", `activation.${name}`));
    expectClose(await actionsOf(path, "sb3-activation.zip"), actions.flat(), 1e-5);
  },
);

test("VecNormalize's statistics are found beside the zip, or named, and are never silently missed", async () => {
  const name = "normalized/sb3.zip";
  const actions = expected[name].actions.flat();
  expectClose(await actionsOf(fixture(name), name), actions, 1e-5);

  const alone = write({ "model.zip": readFileSync(fixture(name)) });
  await expect(actionsOf(alone, name)).rejects.toThrow(/trained on normalised observations.*--vec-normalize/);
  const vecNormalize = fixture("normalized/vecnormalize.pkl");
  expectClose(await actionsOf(alone, name, { vecNormalize }), actions, 1e-5);
  expect(await actionsOf(alone, name, { vecNormalize: false })).toHaveLength(actions.length);
  await expect(actionsOf(fixture("sb3-sde.zip"), "sb3-sde.zip", { vecNormalize })).rejects.toThrow(
    "for 10 observations",
  );
});

test("an environment whose actions have another range is refused", async () => {
  const other = actionsOf(fixture("sb3-sde.zip"), "sb3-sde.zip", {}, { low: [-1], high: [1] });
  await expect(other).rejects.toThrow("runs from -2 to 2, and that of Toy from -1 to 1");
});

test("settings that hold Python's Infinity are read", async () => {
  const path = await editedZip("sb3-sde.zip", (text) => text.replace("{", '{\n    "best": -Infinity,'));
  expectClose(await actionsOf(path, "sb3-sde.zip"), expected["sb3-sde.zip"].actions.flat(), 1e-5);
});

test.each([
  ["prelu", "PReLU"],
  ["ppo", "not SAC"],
  ["dict", "observation space is Dict"],
])("the %s model is refused by name", async (kind, cause) => {
  expect(await refusal(fixture(`refused-${kind}.zip`))).toMatchObject({
    exitStatus: 2,
    message: expect.stringContaining(cause),
  });
});

test("a features extractor of the user's own is refused by name", async () => {
  const own = `"features_extractor_class": "<class '__main__.Doubling'>", "activation_fn"`;
  const path = await editedZip("sb3-activation.zip", (text) => text.replace('"activation_fn"', own));
  expect((await refusal(path)).message).toContain("features extractor <class '__main__.Doubling'>");
});

test("a pickle that would run a command is only read", async () => {
  const mark = join(scratchFolder(), "ran");
  const command = Buffer.from(`touch ${mark}`);
  const pickle = Buffer.concat([
    Buffer.from("\x80\x04cos\nsystem\n\x8c", "latin1"),
    Buffer.of(command.length),
    command,
    Buffer.from("\x85R.", "latin1"),
  ]);
  const path = await editedZip("sb3-sde.zip", (text) => {
    const data = JSON.parse(text);
    data.observation_space[":serialized:"] = pickle.toString("base64");
    return JSON.stringify(data);
  });
  expect((await refusal(path)).message).toContain("observation space is system, not Box");
  expect(existsSync(mark)).toBe(false);
});

test("a zip that is cut, has a changed weight, or would unpack to gigabytes is refused", async () => {
  const whole = readFileSync(await editedZip("sb3-sde.zip", (text) => text));
  const changed = Buffer.from(whole);
  changed[whole.length - 2000] ^= 1;
  for (const [bytes, cause] of [
    [whole.subarray(0, 4), "cut short"],
    [whole.subarray(0, -30), "cut short"],
    [changed, "checksum"],
    [zipOf([["policy.pth", Buffer.alloc(9), 2 ** 31]]), "the limit is"],
    [zipOf([["notes.txt", Buffer.alloc(9)]]), 'no "policy.pth"'],
  ]) {
    const path = write({ "model.zip": bytes });
    const error = await refusal(path);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(cause);
  }
});
