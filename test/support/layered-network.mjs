/** A policy's network of tanh layers. `weightAt(layer, input, output)` gives each weight. */
export function layeredNetwork(sizes, weightAt) {
  let id = 0;
  const node = (operation, shape, ...inputs) => ({ ...operation, id: id++, shape, inputs });
  const weights = new Map();
  let action = node({ op: "variable", name: "observation" }, [1, sizes[0]]);
  for (const [layer, outputs] of sizes.slice(1).entries()) {
    const [name, inputs] = [`weight.${layer}`, sizes[layer]];
    const valueAt = (_, at) => weightAt(layer, Math.floor(at / outputs), at % outputs);
    weights.set(name, Float32Array.from({ length: inputs * outputs }, valueAt));
    const sums = node({ op: "matmul" }, [1, outputs], action, node({ op: "variable", name }, [inputs, outputs]));
    action = node({ op: "elementwise", fn: "tanh" }, [1, outputs], sums);
  }
  return { action, weights };
}
