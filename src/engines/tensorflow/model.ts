// A program as a SavedModel. Each variable is a flat array that stays on the device. TensorFlow prepares a call anew
// for each set of feeds and results, so there are just four calls, and feeds say which variables and graphs are meant.
import { nodesOf, sizeOf } from "../../graph/graph.js";
import type { Program } from "../../graph/graph.js";
import { lowerGraph, mustCompile } from "./lower.js";
import { encode, Type } from "./schema.js";
import { after, host, nthOutput, Scope, shapeMessage, typeList } from "./scope.js";
import type { Value } from "./scope.js";

/** Every feed is a list of int32, and the result is a list of float32. */
export interface Call {
  readonly feeds: readonly Value[];
  readonly result: Value;
}

export interface Model {
  readonly savedModel: Uint8Array;
  /** Variables that no graph writes, such as the replay table. */
  readonly inputs: readonly string[];
  /** Variables that no graph reads, such as the actions. */
  readonly outputs: readonly string[];
  /** Takes one zero, and fills every variable with it. Were it a constant, each variable would be held twice. */
  readonly clear: Call;
  /** Takes a begin for each variable, an end for each, and the bits of all the values. */
  readonly write: Call;
  /** Takes a begin for each variable and an end for each, and gives all the values. */
  readonly read: Call;
  /** Takes what `write` does but for `inputs`, then each step's graph and each step's noise key. Gives `outputs`. */
  readonly run: Call;
}

export const modelTag = "serve";

/** That of TensorFlow 2.9. */
const graphVersion = 1087;
const integer = { T: Type.int32 };
const lowered = { _lower_using_switch_merge: true };
const loopState = { step: Type.int32, graphs: Type.int32, keys: Type.int32 };

export function buildModel(program: Program, device: string): Model {
  const graphs = [...program.graphs.values()];
  const all = [...program.variables.keys()];
  const read = new Set(graphs.flatMap(nodesOf).map((node) => node.op === "variable" && node.name));
  const inputs = all.filter((name) => !graphs.some((graph) => graph.has(name)));
  const outputs = all.filter((name) => !read.has(name) && !inputs.includes(name));

  const builder = new ModelBuilder(program, device);
  const calls = {
    clear: builder.clear(all),
    write: builder.write(all),
    read: builder.read(all),
    run: builder.run(inputs, outputs),
  };
  const library = { functions: [...builder.graphFunctions(), ...builder.loopFunctions()] };
  const graph = { nodes: builder.main.nodes, library, versions: { producer: graphVersion } };
  const savedModel = encode("SavedModel", { schemaVersion: 1, metaGraphs: [{ info: { tags: [modelTag] }, graph }] });
  return { savedModel, inputs, outputs, ...calls };
}

/** Bookkeeping stays on the host, so a run of many steps never waits for the device between them. */
class ModelBuilder {
  readonly main = new Scope("graph", host);

  constructor(
    readonly program: Program,
    readonly device: string,
  ) {}

  clear(variables: readonly string[]): Call {
    const { main, device } = this;
    const feed = this.#feed();
    const zero = main.add("Reshape", [this.#floats(feed), main.integers([])], { T: Type.float32 });
    const fills = variables.map((name) => {
      const zeros = main.add("Fill", [main.integers([this.#size(name)]), zero], { T: Type.float32 }, device);
      return main.add("AssignVariableOp", [this.#handle(main, name), zeros], { dtype: Type.float32 }, device);
    });
    return { feeds: [feed], result: this.#resultAfter(zero, fills) };
  }

  write(variables: readonly string[]): Call {
    const { main, device } = this;
    const feeds = [this.#feed(), this.#feed(), this.#feed()];
    const [begins, ends, values] = [feeds[0], feeds[1], this.#floats(feeds[2])];
    if (variables.length === 0) return { feeds, result: values };

    const count = { num_split: { integer: variables.length } };
    const lengths = main.add("Sub", [ends, begins], integer);
    const [axis, stride] = [main.integer(0), main.integers([1])];
    const pieces = main.add("SplitV", [values, lengths, axis], { T: Type.float32, Tlen: Type.int32, ...count });
    const bounds = [begins, ends].map((list) => main.add("Split", [axis, list], { ...integer, ...count }));
    const writes = variables.map((name, index) => {
      const [begin, end, piece] = [...bounds, pieces].map((parts) => nthOutput(parts, index));
      const operands = [this.#handle(main, name), begin, end, stride, piece];
      return main.add("ResourceStridedSliceAssign", operands, { T: Type.float32, Index: Type.int32 }, device);
    });
    return { feeds, result: this.#resultAfter(main.concat([], 0), writes) };
  }

  read(variables: readonly string[]): Call {
    const { main, device } = this;
    const feeds = [this.#feed(), this.#feed()];
    const bounds = feeds.map((list) => main.add("Unpack", [list], { ...integer, num: { integer: variables.length } }));
    // ReadVariableOp would copy the whole variable, however little of it is wanted.
    const pieces = variables.map((name, index) => {
      const positions = main.add("Range", [...bounds.map((list) => nthOutput(list, index)), main.integer(1)]);
      const types = { dtype: Type.float32, Tindices: Type.int32 };
      return main.add("ResourceGather", [this.#handle(main, name), positions], types, device);
    });
    return { feeds, result: main.concat(pieces, 0) };
  }

  run(inputs: readonly string[], outputs: readonly string[]): Call {
    const { main, device } = this;
    const upload = this.write(inputs);
    const schedule = [this.#feed(), this.#feed()];
    const first = main.add("Identity", [main.integer(0), after(upload.result)], integer);
    const loop = main.add("While", [first, ...schedule], {
      T: typeList(Object.values(loopState)),
      cond: { function: { name: "has_step" } },
      body: { function: { name: "take_step" } },
      parallel_iterations: { integer: 1 },
      ...lowered,
    });
    const done = main.add("Identity", [loop], integer);
    const values = outputs.map((name) =>
      main.add("ReadVariableOp", [this.#handle(main, name), after(done)], { dtype: Type.float32 }, device),
    );
    return { feeds: [...upload.feeds, ...schedule], result: this.#resultAfter(main.concat(values, 0), [done]) };
  }

  /** For each graph, its compiled function, and a branch that calls it and returns the next step's number. */
  graphFunctions(): object[] {
    return [...this.program.graphs.values()].flatMap((graph, index) => {
      const { definition, variables } = lowerGraph(`graph${index}`, graph);
      const scope = new Scope("function", host);
      const handles = variables.map((name) => this.#handle(scope, name));
      const attributes = {
        f: { function: { name: `graph${index}` } },
        Tin: typeList([Type.int32, ...handles.map(() => Type.resource)]),
        Tout: typeList([]),
        ...mustCompile,
      };
      const call = scope.add("StatefulPartitionedCall", ["key", ...handles], attributes, this.device);
      const next = scope.add("AddV2", ["step", scope.integer(1), after(call)], integer);
      const inputs = { step: Type.int32, key: Type.int32 };
      return [definition, scope.toFunction(`branch${index}`, { inputs, results: [[next, Type.int32]], effect: call })];
    });
  }

  loopFunctions(): object[] {
    const condition = new Scope("function", host);
    const hasStep = condition.add("Less", ["step", condition.add("Size", ["keys"], integer)], integer);

    const body = new Scope("function", host);
    const types = { Tparams: Type.int32, Tindices: Type.int32, Taxis: Type.int32 };
    const [graph, key] = ["graphs", "keys"].map((list) => body.add("GatherV2", [list, "step", body.integer(0)], types));
    const functions = Array.from(this.program.graphs, (_, index) => ({ name: `branch${index}` }));
    const next = body.add("Case", [graph, "step", key], {
      Tin: typeList([Type.int32, Type.int32]),
      Tout: typeList([Type.int32]),
      branches: { list: { functions } },
      ...lowered,
    });
    const results = [next, "graphs", "keys"].map((value) => [value, Type.int32] as const);
    return [
      condition.toFunction("has_step", { inputs: loopState, results: [[hasStep, Type.bool]] }),
      body.toFunction("take_step", { inputs: loopState, results, effect: next }),
    ];
  }

  #size(variable: string): number {
    return sizeOf(this.program.variables.get(variable)!);
  }

  #handle(scope: Scope, variable: string): Value {
    const shape = { shape: shapeMessage([this.#size(variable)]) };
    const attributes = { dtype: Type.float32, shape, shared_name: { bytes: Buffer.from(variable) } };
    return scope.add("VarHandleOp", [], attributes, this.device);
  }

  #feed(): Value {
    return this.main.add("Placeholder", [], { dtype: Type.int32 });
  }

  #floats(bits: Value): Value {
    return this.main.add("Bitcast", [bits], { ...integer, type: Type.float32 });
  }

  #resultAfter(value: Value, effects: readonly Value[]): Value {
    return this.main.add("Identity", [value, ...effects.map(after)], { T: Type.float32 });
  }
}
