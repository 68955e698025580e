// A tiled product. Each chunk of both operands goes through workgroup memory, and the next is fetched into registers
// while this one is multiplied. The sums then go through workgroup memory too, which adds up the slices and lets
// neighbouring threads run the epilogue on neighbouring elements.
import { sizeOf } from "../../../graph/graph.js";
import type { View } from "../../../graph/kernels.js";
import type { Memory } from "../memory.js";
import type { Product } from "../schedule.js";
import { Addressing, loopBody, repeat, threads, unflatten } from "./routine.js";
import type { Routine } from "./routine.js";
import { tile } from "./tiling.js";

/**
 * One block's share of one operand: `side` rows of the left or columns of the right, called lines, by `chunk` of the
 * depth. Vector `quad` holds lines quad, quad + side / 4 and so on, so neighbouring threads fetch neighbouring lines.
 */
interface Panel {
  readonly name: string;
  readonly view: View;
  /** The axis of the product, 1 or 2, that its lines run along. */
  readonly axis: number;
  readonly side: number;
  readonly firstLine: string;
  /** Where it starts in `tiles`. */
  readonly start: number;
}

/** One more than is needed, so that threads which store down the depth meet different banks of workgroup memory. */
function pitchOf(side: number): number {
  return side / 4 + 1;
}

function vectorOf({ start, side }: Panel, depth: string, quad: string): string {
  return `tiles[${start}u + ${depth} * ${pitchOf(side)}u + ${quad}]`;
}

/** Code for each of the vectors that a thread carries from the operand to the panel, in three steps. */
function carriers(panel: Panel, { shape }: Product, chunk: number, addressing: Addressing): Carrier[] {
  const { view, axis, side } = panel;
  const quads = side / 4;
  return Array.from({ length: Math.ceil((quads * chunk) / threads) }, (_, turn) => {
    const name = `${panel.name}Turn${turn}`;
    const [slot, quad, depth] = [`(thread + ${turn * threads}u)`, `${name}Quad`, `${name}Depth`];
    const split =
      view.strides[3] === 1
        ? unflatten(slot, [quads, chunk], [quad, depth])
        : unflatten(slot, [chunk, quads], [depth, quad]);
    const ifNeeded = (code: string): string =>
      quads * chunk < threads ? `if (thread < ${quads * chunk}u) { ${code} }` : code;

    // Past the last line the last is read again, and its sums are dropped. Past the depth there must be zeros.
    const element = (lane: number): string => {
      const line = `${panel.firstLine} + ${quad} + ${lane * quads}u`;
      const inRange = shape[axis] % (2 * side) === 0 ? `(${line})` : `min(${line}, ${shape[axis] - 1}u)`;
      return addressing.element(view, ["batch", "0u", "0u", `(fetched + ${depth})`].with(axis, inRange));
    };
    const load = `${name} = vec4f(${repeat(4, element, ", ")});`;
    const padded = `${name} = vec4f(); if (fetched + ${depth} < ${shape[3]}u) { ${load} }`;
    return {
      declare: `${split}\nvar ${name} = vec4f();`,
      fetch: ifNeeded(shape[3] % chunk === 0 ? load : padded),
      share: ifNeeded(`${vectorOf(panel, depth, quad)} = ${name};`),
    };
  });
}

type Carrier = Record<"declare" | "fetch" | "share", string>;

export function matmulRoutine(product: Product, memory: Memory, busyGroups: number): Routine {
  const [, allRows, allColumns, depth] = product.shape;
  const { rows, columns, blocks, slices, chunk, grid } = tile(product.shape, busyGroups);
  const addressing = new Addressing(memory);
  const quads = columns / 4;

  let vectors = 0;
  const panels = (name: string, view: View, axis: number, side: number): Panel[] =>
    Array.from({ length: blocks }, (_, block) => {
      const start = vectors;
      vectors += chunk * pitchOf(side);
      const firstLine = `${name}Tile * ${blocks * side}u + ${block * side}u`;
      return { name: `${name}${block}`, view, axis, side, firstLine, start };
    });
  const [lefts, rights] = [panels("row", product.a, 1, rows), panels("column", product.b, 2, columns)];
  const carried = [...lefts, ...rights].flatMap((panel) => carriers(panel, product, chunk, addressing));
  const step = (name: keyof Carrier): string => carried.map((carrier) => carrier[name]).join("\n");

  const pairs = lefts.flatMap((left) => rights.map((right) => ({ left, right, sums: `${left.name}${right.name}Sum` })));
  const eachSum = (line: (sum: string, lane: number, pair: (typeof pairs)[number]) => string): string =>
    pairs.map((pair) => repeat(4, (lane) => line(`${pair.sums}${lane}`, lane, pair))).join("\n");
  const read = (quad: string) => (panel: Panel) => `let ${panel.name} = ${vectorOf(panel, "k", quad)};`;

  const epilogue = loopBody(product.epilogue, ["batch", "row", "column"], addressing, {
    place: product.out.place,
    code: "sum",
  });
  const finish = ({ left, right, sums }: (typeof pairs)[number]): string => /* wgsl */ `
    ${repeat(4, (lane) => `tiles[(slice * ${rows}u + rowQuad + ${(lane * rows) / 4}u) * ${quads}u + columnQuad] = ${sums}${lane};`)}
    workgroupBarrier();
    for (var item = thread; item < ${rows * columns}u; item += ${threads}u) {
      ${unflatten("item", [rows, 4, quads], ["down", "lane", "quad"])}
      let row = ${left.firstLine} + down;
      let column = ${right.firstLine} + item % ${columns}u;
      if (row < ${allRows}u && column < ${allColumns}u) {
        var sum = 0f;
        for (var part = 0u; part < ${Math.min(slices, depth)}u; part++) {
          sum += tiles[(part * ${rows}u + down) * ${quads}u + quad][lane];
        }
        ${epilogue}
      }
    }`;

  const code = /* wgsl */ `
    ${unflatten("group", grid, ["batch", "rowTile", "columnTile"])}
    ${unflatten("thread", [slices, rows / 4, quads], ["slice", "rowQuad", "columnQuad"])}
    ${eachSum((sum) => `var ${sum} = vec4f();`)}
    ${step("declare")}
    var fetched = 0u;
    ${step("fetch")}
    while (fetched < ${depth}u) {
      ${step("share")}
      workgroupBarrier();
      fetched += ${chunk}u;
      ${depth > chunk ? `if (fetched < ${depth}u) { ${step("fetch")} }` : ""}
      for (var turn = 0u; turn < ${Math.ceil(Math.min(chunk, depth) / slices)}u; turn++) {
        let k = turn * ${slices}u + slice;
        ${[...lefts.map(read("rowQuad")), ...rights.map(read("columnQuad"))].join("\n")}
        ${eachSum((sum, lane, { left, right }) => `${sum} = fma(vec4f(${left.name}[${lane}]), ${right.name}, ${sum});`)}
      }
      workgroupBarrier();
    }
    ${pairs.map(finish).join("\nworkgroupBarrier();")}`;
  return { code, groups: sizeOf(grid), banks: addressing.banks, tileVectors: Math.max(vectors, 4 * threads) };
}
