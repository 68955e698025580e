import type { SampleKernel } from "../../../graph/kernels.js";
import type { Memory } from "../memory.js";
import { Addressing, position, threads, unflatten } from "./routine.js";
import type { Routine } from "./routine.js";

/** One routine for each page of the table, since there may be more than one dispatch can bind. All draw the same rows. */
export function sampleRoutines({ shape, stream, draw, table, picks, out }: SampleKernel, memory: Memory): Routine[] {
  const [rows, width] = shape;
  const indices = ["row", "column", "drawn"];
  return memory.pagesOf(table.place).map((page) => {
    const addressing = new Addressing(memory);
    const pick = `u32(${addressing.element(picks, ["row"])})`;
    const drawn = stream === undefined ? pick : `noiseBits(${stream}u, ${position(draw, indices)}) % ${pick}`;
    // An element before the page wraps round to a large number, so one comparison finds both ends.
    const code = /* wgsl */ `
      let item = group * ${threads}u + thread;
      ${unflatten("item", [rows, width], ["row", "column"])}
      let drawn = ${drawn};
      let element = ${position(table, indices)} - ${page.first}u;
      if (row < ${rows}u && element < ${page.length}u) {
        ${addressing.element(out, indices)} = ${addressing.inPage(page, "element")};
      }`;
    return { code, groups: Math.ceil((rows * width) / threads), banks: addressing.banks };
  });
}
