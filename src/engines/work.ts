import { nodesOf, sizeOf } from "../graph/graph.js";
import type { Program } from "../graph/graph.js";

/** The graph whose matrix products take the most multiply-adds, and how many. */
export function heaviestGraph({ graphs }: Program): { name: string; multiplyAdds: number } {
  const weighed = Array.from(graphs, ([name, graph]) => {
    const products = nodesOf(graph).filter(({ op }) => op === "matmul");
    const counts = products.map(({ shape, inputs }) => sizeOf(shape) * inputs[0].shape.at(-1)!);
    return { name, multiplyAdds: counts.reduce((sum, count) => sum + count, 0) };
  });
  return weighed.reduce((heaviest, other) => (other.multiplyAdds > heaviest.multiplyAdds ? other : heaviest));
}
