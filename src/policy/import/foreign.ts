// Another tool's network as an ONNX graph, and its making into a policy file.
import type { PolicySpec } from "../../core/policy.js";
import { Random } from "../../core/random.js";
import type { Space } from "../../core/spaces.js";
import { sizeOf } from "../../graph/graph.js";
import { encodePolicy } from "../file.js";
import { compileNetwork } from "../network.js";
import { fromOnnx, type Ports } from "../onnx-read.js";
import { dataTypes, type OnnxAttribute, type OnnxGraph, type OnnxTensor } from "../onnx-schema.js";

const testVectors = 4;

export class ForeignNetwork implements Ports {
  output: string;
  /** The range that its actions were trained for, if the file says. */
  actionBounds: Pick<Space, "low" | "high"> | undefined;

  constructor(
    readonly graph: OnnxGraph,
    readonly input: string,
    readonly dims: readonly number[],
    output = input,
  ) {
    this.output = output;
  }

  /** Passes the output through one more operator. */
  append(
    opType: string,
    operands: readonly (OnnxTensor | readonly number[])[] = [],
    attributes: OnnxAttribute[] = [],
  ): void {
    const { nodes, initializers } = this.graph;
    const names = operands.map((operand) => {
      const name = `reins.operand.${initializers.length}`;
      const tensor =
        "dims" in operand ? operand : { dims: [operand.length], dataType: dataTypes.float32, floats: [...operand] };
      initializers.push({ ...tensor, name });
      return name;
    });
    const output = `reins.step.${nodes.length}`;
    nodes.push({ opType, inputs: [this.output, ...names], outputs: [output], attributes });
    this.output = output;
  }
}

/** Such as "position 6, goal 3". */
function summary({ names }: Space): string {
  const counts = new Map<string, number>();
  for (const name of names) {
    const term = name.replace(/\.[^.]*$/, "");
    counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  return counts.size > 1 && counts.size < names.length ? ` (${[...counts].map((it) => it.join(" ")).join(", ")})` : "";
}

function checkFit(network: ForeignNetwork, { name, observation, action }: PolicySpec): void {
  const [takes, given] = [sizeOf(network.dims), observation.names.length];
  if (takes !== given)
    throw new Error(`it takes ${takes} observations, and ${name} has ${given}${summary(observation)}`);
  const { action: output, weights } = fromOnnx(network.graph, network);
  const gives = sizeOf(output.shape);
  if (gives !== action.names.length)
    throw new Error(`it gives ${gives} actions, and ${name} takes ${action.names.length}`);
  if ([...weights.values()].some((values) => values.includes(NaN))) throw new Error("its weights hold NaN");

  const { low, high } = network.actionBounds ?? action;
  const differs = (own: number, wanted: number): boolean =>
    Number.isFinite(wanted) && !(Math.abs(own - wanted) <= 1e-6 * Math.max(1, Math.abs(wanted)));
  const at = action.names.findIndex((_, at) => differs(low[at], action.low[at]) || differs(high[at], action.high[at]));
  if (at < 0) return;
  throw new Error(
    `its action ${at} runs from ${low[at]} to ${high[at]}, and that of ${name} from ${action.low[at]} to ${action.high[at]}`,
  );
}

/** A policy file that acts as the network does, within the bounds of the action. */
export function encodeForeign(foreign: ForeignNetwork, spec: PolicySpec): Uint8Array {
  checkFit(foreign, spec);
  foreign.append("Max", [spec.action.low]);
  foreign.append("Min", [spec.action.high]);
  const network = fromOnnx(foreign.graph, foreign);

  const random = new Random(0);
  const examples = Array.from({ length: testVectors }, () =>
    Float32Array.from(spec.observation.names, () => random.uniform(-1, 1)),
  );
  const act = compileNetwork(network, spec.observation.names.length);
  const action = new Float32Array(spec.action.names.length);
  for (const example of examples) {
    act(example, action);
    if (!action.every(Number.isFinite)) throw new Error("its actions are not finite for observations between -1 and 1");
  }
  return encodePolicy(spec, network, examples);
}
