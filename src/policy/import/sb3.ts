// The deterministic actor of a SAC model that Stable-Baselines3 saved.
import { z } from "zod";
import type { OnnxTensor } from "../onnx-schema.js";
import { ForeignNetwork } from "./foreign.js";
import { numpyArray, PythonObject, readPickle } from "./pickle.js";
import { readTorchTensors } from "./torch.js";
import { findNormalization, type NormalizationOptions, type Observed } from "./vec-normalize.js";
import { openZip } from "./zip.js";

type Activation = readonly [opType: string, ...operands: number[][]];

/** Each of PyTorch's activations with its default settings, as an ONNX operator and its operands. */
const activations = new Map<string, Activation>([
  ["ReLU", ["Relu"]],
  ["Tanh", ["Tanh"]],
  ["ELU", ["Elu"]],
  ["LeakyReLU", ["LeakyRelu"]],
  ["SELU", ["Selu"]],
  ["CELU", ["Celu"]],
  ["GELU", ["Gelu"]],
  ["SiLU", ["Swish"]],
  ["Mish", ["Mish"]],
  ["Sigmoid", ["Sigmoid"]],
  ["Softplus", ["Softplus"]],
  ["Softsign", ["Softsign"]],
  ["Hardswish", ["HardSwish"]],
  ["Hardtanh", ["Clip", [-1], [1]]],
  ["ReLU6", ["Clip", [0], [6]]],
]);

// Beside the pickle of whatever is not JSON, its fields are listed as text.
const pickled = z.object({ ":serialized:": z.string() }).transform((it) => Buffer.from(it[":serialized:"], "base64"));
const dataSchema = z.object({
  policy_class: z.object({ __module__: z.string().default("an unknown module") }),
  policy_kwargs: z.object({
    activation_fn: z.string().default("<class 'torch.nn.modules.activation.ReLU'>"),
    features_extractor_class: z.string().optional(),
    clip_mean: z.number().default(2),
  }),
  observation_space: pickled,
  action_space: pickled,
  _last_obs: pickled.nullish(),
  _last_original_obs: pickled.nullish(),
});

type Data = z.output<typeof dataSchema>;

function parseData(text: string): Data {
  // Python writes these bare, though JSON has no such values.
  const json = text.replaceAll(/(?<= )(?:-?Infinity|NaN)(?=,?$)/gm, "1e308");
  const parsed = dataSchema.safeParse(JSON.parse(json));
  if (parsed.success) return parsed.data;
  throw new Error(`its ${parsed.error.issues[0].path.join(".")} is not as Stable-Baselines3 saves it`);
}

function boxBounds(bytes: Buffer, what: string): Observed {
  const space = readPickle(bytes);
  const kind = space instanceof PythonObject ? space.name.split(".").at(-1) : "not a space";
  if (!(space instanceof PythonObject) || kind !== "Box") throw new Error(`its ${what} space is ${kind}, not Box`);
  const [low, high] = ["low", "high"].map((end) => numpyArray(space.field(end), `its ${what}`).values);
  return { low, high };
}

/** Refuses any model that computes more than this file does, and gives its activation. */
function checkedActivation({ policy_class, policy_kwargs }: Data): Activation {
  if (policy_class.__module__ !== "stable_baselines3.sac.policies") {
    throw new Error(
      `its policy comes from ${policy_class.__module__}, not SAC. Export its actor as ONNX, and import that`,
    );
  }
  const { activation_fn, features_extractor_class: extractor } = policy_kwargs;
  if (extractor && extractor !== "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>") {
    throw new Error(`it has the features extractor ${extractor}. Export its actor as ONNX, and import that`);
  }
  const activation = activations.get(
    /^<class 'torch\.nn\.modules\.activation\.(\w+)'>$/.exec(activation_fn)?.[1] ?? "",
  );
  if (activation) return activation;
  throw new Error(`its activation is ${activation_fn}, and Reins reads ${[...activations.keys()].join(", ")}`);
}

function appendActor(
  network: ForeignNetwork,
  tensors: Map<string, OnnxTensor>,
  [activation, ...operands]: Activation,
  clipMean: number,
): void {
  const appendLinear = (layer: string): boolean => {
    const [weight, bias] = ["weight", "bias"].map((part) => tensors.get(`actor.${layer}.${part}`));
    if (!weight || !bias) return false;
    network.append("Gemm", [weight, bias], [{ name: "transB", integer: 1 }]);
    return tensors.delete(weight.name) && tensors.delete(bias.name);
  };
  for (let layer = 0; appendLinear(`latent_pi.${layer}`); layer += 2) network.append(activation, operands);
  // With gSDE the mean is clipped, which makes its layer the first of two.
  if (appendLinear("mu.0")) network.append("Clip", [[-clipMean], [clipMean]]);
  else if (!appendLinear("mu")) throw new Error("its actor has no layer for the mean action");
  const extra = [...tensors.keys()].find((name) => !name.startsWith("actor.log_std"));
  if (extra) throw new Error(`its actor has "${extra}", which MlpPolicy's does not`);
  network.append("Tanh");
}

export async function readSb3(bytes: Buffer, path: string, options: NormalizationOptions): Promise<ForeignNetwork> {
  const zip = await openZip(bytes);
  if (!zip.names.includes("policy.pth")) {
    throw new Error('it has no "policy.pth", so Stable-Baselines3 did not save it. Export other models as ONNX');
  }
  const data = parseData((await zip.read("data")).toString());
  const activation = checkedActivation(data);
  const space = boxBounds(data.observation_space, "observation");
  const { low, high } = boxBounds(data.action_space, "action");
  const [seen, original] = [data._last_obs, data._last_original_obs].map(
    (it) => it && numpyArray(readPickle(it), "its last observation"),
  );
  const normalization = findNormalization(
    path,
    { ...space, ...(seen && original && { last: { seen, original } }) },
    options,
  );

  const network = new ForeignNetwork({ nodes: [], initializers: [] }, "observation", [1, space.low.length]);
  if (normalization) {
    const { mean, deviation, clip } = normalization;
    // The mean is float64, and may be far larger than the deviation, so it is taken off in two parts.
    network.append("Sub", [mean]);
    network.append("Sub", [mean.map((value) => value - Math.fround(value))]);
    network.append("Div", [deviation]);
    network.append("Clip", [[-clip], [clip]]);
  }
  const tensors = await readTorchTensors(await zip.read("policy.pth"), "actor.");
  appendActor(network, tensors, activation, data.policy_kwargs.clip_mean);
  network.append("Mul", [low.map((least, at) => (high[at] - least) / 2)]);
  network.append("Add", [low.map((least, at) => (high[at] + least) / 2)]);
  network.actionBounds = { low, high };
  return network;
}
