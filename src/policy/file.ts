// policy.onnx: a standard ONNX model, whose metadata says what it is for and holds test vectors.
import { crc32 } from "node:zlib";
import { InputError, messageOf } from "../core/errors.js";
import type { ObservedRange, Policy, PolicySpec } from "../core/policy.js";
import type { Space } from "../core/spaces.js";
import { compileNetwork, compilePortable, linkNetwork } from "./network.js";
import type { PolicyNetwork, PortableNetwork } from "./network.js";
import { fromOnnx } from "./onnx-read.js";
import { decodeModel, encodeModel, type OnnxModel } from "./onnx-schema.js";
import { toOnnx } from "./onnx-write.js";

const formatVersion = 1;
/** As a share of each action's reach from its middle (or of itself, if it has no bounds), and absolute below 1. */
const testTolerance = 1e-5;

interface TestVector {
  readonly observation: number[];
  readonly action: number[];
}

const checksumKey = "reins.checksum";

/** Test vectors miss a changed limit or task, and a weight that they do not reach. */
function checksumOf({ graph, metadata }: OnnxModel): string {
  const entries = metadata.filter(({ key }) => key.startsWith("reins.") && key !== checksumKey);
  const parts = [...graph!.initializers.map(({ rawData }) => rawData ?? ""), ...entries.map(({ value }) => value)];
  return String(parts.reduce((crc, part) => (part.length > 0 ? crc32(part, crc) : crc), 0));
}

/** The test vectors come from the traced graph, so they check the file's operators, weights and scaling together. */
export function encodePolicy(
  { name, source, observation, action, periodSeconds }: PolicySpec,
  network: PolicyNetwork,
  examples: readonly Float32Array[],
  trainedRange?: ObservedRange,
): Uint8Array {
  const act = compileNetwork(network, observation.names.length);
  const tests = examples.map((example): TestVector => {
    const result = new Float32Array(action.names.length);
    act(example, result);
    return { observation: [...example], action: [...result] };
  });
  const range = trainedRange && { trainedRange: { low: [...trainedRange.low], high: [...trainedRange.high] } };
  const entries = {
    format: formatVersion,
    spec: { name, source, observation, action, periodSeconds },
    tests,
    ...range,
  };
  const metadata = Object.entries(entries).map(([key, value]) => ({
    key: `reins.${key}`,
    value: JSON.stringify(value),
  }));
  const graph = toOnnx(network);
  // It comes early, so that a file cut between two later entries fails it.
  metadata.splice(1, 0, { key: checksumKey, value: checksumOf({ graph, metadata }) });
  return encodeModel({ graph, metadata }, observation.names.length, action.names.length);
}

/** JSON has no infinity, so an open bound is stored as null. */
function withOpenBounds(space: Space): Space {
  const { low, high } = space as { low: readonly (number | null)[]; high: readonly (number | null)[] };
  return { ...space, low: low.map((bound) => bound ?? -Infinity), high: high.map((bound) => bound ?? Infinity) };
}

function parseRange(stored: unknown, size: number): ObservedRange {
  const { low, high } = stored as Record<string, number[] | undefined>;
  if (low?.length !== size || high?.length !== size)
    throw new Error(`its trained range is not of ${size} observations`);
  return { low: Float32Array.from(low), high: Float32Array.from(high) };
}

function checkTestVectors({ spec, act }: { spec: PolicySpec; act: Policy["act"] }, tests: readonly TestVector[]): void {
  if (tests.length === 0) throw new Error("it has no test vectors");
  const { names, low, high } = spec.action;
  const found = new Float32Array(names.length);
  for (const test of tests) {
    act(Float32Array.from(test.observation), found);
    for (const [index, name] of names.entries()) {
      const reach = (high[index] - low[index]) / 2;
      const tolerance = testTolerance * Math.max(1, reach < Infinity ? reach : Math.abs(test.action[index]));
      if (Math.abs(found[index] - test.action[index]) <= tolerance) continue;
      throw new Error(
        `on its own test vector, action "${name}" should be ${test.action[index]} but is ${found[index]}`,
      );
    }
  }
}

/** Compiles a policy and checks it against its test vectors. `label` names it in errors. */
export function decodePolicy(bytes: Uint8Array, label: string): Policy & { readonly network: PortableNetwork } {
  try {
    const { graph, metadata } = decodeModel(bytes);
    const entry = (name: string): unknown => {
      const found = metadata.find(({ key }) => key === `reins.${name}`);
      if (!found)
        throw new Error(
          `its metadata has no "reins.${name}", so it is cut short or was not written by Reins. For another tool's policy, use \`reins import\``,
        );
      return JSON.parse(found.value);
    };
    const format = entry("format");
    if (format !== formatVersion) {
      throw new Error(`its format is ${String(format)}, and this Reins reads ${formatVersion}. Upgrade Reins`);
    }
    const stored = entry("spec") as PolicySpec;
    const spec = { ...stored, observation: withOpenBounds(stored.observation), action: withOpenBounds(stored.action) };
    const size = spec.observation.names.length;
    const network = compilePortable(
      fromOnnx(graph!, { input: "observation", dims: [1, size], output: "action" }),
      size,
    );
    const hasRange = metadata.some(({ key }) => key === "reins.trainedRange");
    const trainedRange = hasRange ? parseRange(entry("trainedRange"), size) : undefined;
    const policy = { spec, network, trainedRange, act: linkNetwork(network) };
    checkTestVectors(policy, entry("tests") as TestVector[]);
    const checksum = metadata.find(({ key }) => key === checksumKey)?.value;
    if (checksum && checksum !== checksumOf({ graph, metadata })) throw new Error("it fails its checksum");
    return policy;
  } catch (error) {
    throw new InputError(`${label} is not a usable policy: ${messageOf(error)}.`, { cause: error });
  }
}
