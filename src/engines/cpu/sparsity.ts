import type { Kernel, Place, Value } from "../../graph/kernels.js";

/** A ReLU's output, or a gradient that has come back through one. */
function isOftenZero(values: readonly Value[], index: number): boolean {
  const value = values[index];
  if (value.kind !== "apply") return false;
  if (value.fn === "mul") return value.operands.some((operand) => isOftenZero(values, operand));
  const bound = values[value.operands[1]] as Value | undefined;
  return (value.fn === "max" || value.fn === "greater") && bound?.kind === "literal" && bound.value === 0;
}

/** The plan, with each product marked whose left operand should be half zeros or more. A wrong guess costs only time. */
export function markSparse(kernels: readonly Kernel[]): (Kernel & { sparse?: boolean })[] {
  const oftenZero = new Map<Place, boolean>();
  return kernels.map((kernel) => {
    if (kernel.kind === "loop") {
      for (const { view, value, reduce } of kernel.stores)
        oftenZero.set(view.place, !reduce && isOftenZero(kernel.values, value));
      return kernel;
    }
    oftenZero.set(kernel.out.place, false);
    return kernel.kind === "matmul" ? { ...kernel, sparse: oftenZero.get(kernel.a.place) } : kernel;
  });
}
