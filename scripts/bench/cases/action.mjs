// One deterministic action from a 2×256 actor. Reins and onnxruntime-node run the same policy file.
import { createRequire } from "node:module";
import { installNpmPackages } from "../../../dist/src/core/install.js";
import { Random } from "../../../dist/src/core/random.js";
import { loadPolicy } from "../../../dist/src/policy/load.js";
import { train } from "../../../dist/src/workflows/train.js";
import { inScratchFolder, inTurns, rateOf, startPeer } from "../harness.mjs";

const id = "HalfCheetah-v5";

async function measure(out) {
  const { policy: path } = await train({ env: id, preset: "plain", steps: 5100, evaluation: { episodes: 0 } }, { out });
  const policy = await loadPolicy(path);
  const random = new Random(0);
  const observation = Float32Array.from(policy.spec.observation.names, () => random.normal());
  const action = new Float32Array(policy.spec.action.names.length);

  const installed = await installNpmPackages(["onnxruntime-node@1.31.1"], console.error);
  const { InferenceSession, Tensor } = createRequire(`${installed}/`)("onnxruntime-node");
  const feeds = { observation: new Tensor("float32", observation, [1, observation.length]) };
  // A second thread does not help a batch of one, and it would spin during the others' turns.
  const session = await InferenceSession.create(path, { intraOpNumThreads: 1 });
  const sb3 = await startPeer("sb3_predict", { id });

  const rates = await inTurns([
    () => rateOf(() => policy.act(observation, action)),
    () => sb3.measure(),
    () => rateOf(() => session.run(feeds)),
  ]);
  sb3.close();
  const row = { name: "One 2×256 action, no BLAS", unit: "actions/s", ours: rates[0] };
  return [
    { ...row, peer: "Stable-Baselines3 `predict`", theirs: rates[1], atLeast: 20 },
    { ...row, peer: "onnxruntime-node", theirs: rates[2], atLeast: 2 },
  ];
}

export default () => inScratchFolder(measure);
