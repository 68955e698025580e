// The ONNX operators that compute, each in terms of the graph's few functions. To add one, list it in docs/importing.md.
import type { ElementwiseFunction } from "../graph/graph.js";
import type { Calculator } from "./onnx-calculator.js";
import type { Call, Operator } from "./onnx-call.js";
import { shapeOperators, transposed } from "./onnx-shape-operators.js";
import { lengthOf, reshaped, stored, type Value } from "./onnx-values.js";

export const elementwiseOperators = new Map<ElementwiseFunction, string>([
  ["neg", "Neg"],
  ["abs", "Abs"],
  ["exp", "Exp"],
  ["log", "Log"],
  ["sqrt", "Sqrt"],
  ["tanh", "Tanh"],
  ["add", "Add"],
  ["sub", "Sub"],
  ["mul", "Mul"],
  ["div", "Div"],
  ["max", "Max"],
  ["min", "Min"],
]);

type Operand = Value | number;
type Apply = Calculator["apply"];

function elementwise(fn: ElementwiseFunction): Operator {
  if (["neg", "abs", "exp", "log", "sqrt", "tanh"].includes(fn))
    return (call) => call.calculator.apply(fn, call.input());
  return (call) => call.all().reduce((result, next) => call.calculator.apply(fn, result, next));
}

/** An operator that is a formula in its first input. */
function formula(compute: (f: Apply, x: Value, call: Call) => Value): Operator {
  return (call) => compute(call.calculator.apply.bind(call.calculator), call.input(), call);
}

function clip(f: Apply, x: Value, low: number, high: number): Value {
  const raised = low === -Infinity ? x : f("max", x, low);
  return high === Infinity ? raised : f("min", raised, high);
}

function sigmoid(f: Apply, x: Value): Value {
  return f("div", 1, f("add", f("exp", f("neg", x)), 1));
}

function softplus(f: Apply, x: Value): Value {
  return f("add", f("max", x, 0), f("log", f("add", f("exp", f("neg", f("abs", x))), 1)));
}

function leaky(f: Apply, x: Value, slope: Operand): Value {
  return f("add", f("max", x, 0), f("mul", f("min", x, 0), slope));
}

function elu(f: Apply, x: Value, alpha: number, width = 1): Value {
  return f("add", f("max", x, 0), f("mul", f("sub", f("exp", f("div", f("min", x, 0), width)), 1), alpha));
}

/** Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7. */
function erf(f: Apply, x: Value): Value {
  const t = f("div", 1, f("add", f("mul", f("abs", x), 0.3275911), 1));
  const series = [-1.453152027, 1.421413741, -0.284496736, 0.254829592].reduce(
    (higher, term) => f("mul", f("add", higher, term), t),
    f("mul", t, 1.061405429),
  );
  const sign = clip(f, f("mul", x, 1e30), -1, 1);
  return f("mul", sign, f("sub", 1, f("mul", series, f("exp", f("neg", f("mul", x, x))))));
}

function gelu(f: Apply, x: Value, call: Call): Value {
  const cubic = (): Value => f("add", x, f("mul", f("mul", f("mul", x, x), x), 0.044715));
  const step =
    call.attribute("approximate")?.text === "tanh"
      ? f("tanh", f("mul", cubic(), Math.sqrt(2 / Math.PI)))
      : erf(f, f("mul", x, Math.SQRT1_2));
  return f("mul", f("mul", x, 0.5), f("add", step, 1));
}

function power(f: Apply, x: Value, call: Call): Value {
  const { values } = stored(call.inputs[1], "exponent");
  const exponent = values.length === 1 ? values[0] : NaN;
  if (![0.5, 1, 2, 3, 4].includes(Math.abs(exponent))) throw new Error(`its exponent is ${values.slice(0, 4).join()}`);
  let result = Math.abs(exponent) === 0.5 ? f("sqrt", x) : x;
  for (let count = 1; count < Math.abs(exponent); count++) result = f("mul", result, x);
  return exponent < 0 ? f("div", 1, result) : result;
}

function mean({ calculator }: Call, x: Value): Value {
  return calculator.apply("div", calculator.reduce("add", x), lengthOf(x));
}

function reduction(reduce: (call: Call, x: Value) => Value): Operator {
  return (call) => {
    const axes = call.numbers("axes", 1) ?? [];
    if (axes.length === 0 && call.number("noop_with_empty_axes", 0)) return call.input();
    call.requireLastAxis(...(axes.length > 0 ? axes : call.input().dims.keys()));
    const result = reduce(call, call.input());
    return call.number("keepdims", 1) ? result : reshaped(result, result.dims.slice(0, -1));
  };
}

/** The second input scales, and the third shifts. */
function standardized(f: Apply, centred: Value, variance: Value, call: Call): Value {
  const deviation = f("sqrt", f("add", variance, call.number("epsilon", 1e-5)));
  return f("add", f("mul", f("div", centred, deviation), call.input(1)), call.inputs[2] ?? 0);
}

const computing: Readonly<Record<string, Operator>> = {
  MatMul: (call) => call.calculator.matmul(call.input(), stored(call.inputs[1], "second input")),
  Gemm: formula((f, x, call) => {
    if (call.number("transA", 0)) throw new Error("it transposes its first input");
    const weights = stored(call.inputs[1], "second input");
    const product = call.calculator.matmul(x, call.number("transB", 0) ? transposed(weights) : weights);
    return f("add", f("mul", product, call.number("alpha", 1)), f("mul", call.inputs[2] ?? 0, call.number("beta", 1)));
  }),

  Relu: formula((f, x) => f("max", x, 0)),
  LeakyRelu: formula((f, x, call) => leaky(f, x, call.number("alpha", 0.01))),
  PRelu: formula((f, x, call) => leaky(f, x, call.input(1))),
  Elu: formula((f, x, call) => elu(f, x, call.number("alpha", 1))),
  Selu: formula((f, x, call) => f("mul", elu(f, x, call.number("alpha", 1.6732632)), call.number("gamma", 1.050701))),
  Celu: formula((f, x, call) => elu(f, x, call.number("alpha", 1), call.number("alpha", 1))),
  Sigmoid: formula(sigmoid),
  Swish: formula((f, x, call) => f("mul", x, sigmoid(f, f("mul", x, call.number("alpha", 1))))),
  HardSigmoid: formula((f, x, call) =>
    clip(f, f("add", f("mul", x, call.number("alpha", 0.2)), call.number("beta", 0.5)), 0, 1),
  ),
  HardSwish: formula((f, x) => f("mul", x, clip(f, f("add", f("div", x, 6), 0.5), 0, 1))),
  Softplus: formula(softplus),
  Softsign: formula((f, x) => f("div", x, f("add", f("abs", x), 1))),
  Mish: formula((f, x) => f("mul", x, f("tanh", softplus(f, x)))),
  Gelu: formula(gelu),
  Erf: formula(erf),
  Clip: formula((f, x, call) => clip(f, x, call.number("min", -Infinity, 1), call.number("max", Infinity, 2))),
  Pow: formula(power),
  Reciprocal: formula((f, x) => f("div", 1, x)),

  ReduceSum: reduction(({ calculator }, x) => calculator.reduce("add", x)),
  ReduceMax: reduction(({ calculator }, x) => calculator.reduce("max", x)),
  ReduceMean: reduction(mean),
  LayerNormalization: formula((f, x, call) => {
    call.requireLastAxis(call.number("axis", -1));
    const centred = f("sub", x, mean(call, x));
    return standardized(f, centred, mean(call, f("mul", centred, centred)), call);
  }),
  BatchNormalization: formula((f, x, call) => {
    if (call.number("training_mode", 0) || call.node.outputs.slice(1).some(Boolean))
      throw new Error("it is in training mode");
    call.requireLastAxis(1);
    return standardized(f, f("sub", x, call.input(3)), call.input(4), call);
  }),
};

export const operators: ReadonlyMap<string, Operator> = new Map([
  ...[...elementwiseOperators].map(([fn, name]) => [name, elementwise(fn)] as const),
  ...Object.entries({ ...computing, ...shapeOperators }),
]);
