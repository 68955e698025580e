import { mathLibrary } from "./math.js";
import { threads } from "./routine.js";
import type { Routine } from "./routine.js";

export interface Dispatch {
  readonly code: string;
  /** Workgroups along x and y. */
  readonly grid: readonly [number, number];
  /** In the order of their bindings. */
  readonly banks: readonly number[];
}

/** What WebGPU promises along one dimension of a dispatch. */
const mostGroupsAcross = 65_535;

export function banksOf(routines: readonly Routine[]): number[] {
  return [...new Set(routines.flatMap((routine) => [...routine.banks]))].sort((a, b) => a - b);
}

/** Runs independent routines side by side: each workgroup finds from its number which one it belongs to. */
export function dispatchOf(routines: readonly Routine[]): Dispatch {
  const banks = banksOf(routines);
  let groups = 0;
  const branches = routines.map((routine, index) => {
    const first = groups;
    groups += routine.groups;
    return `if (group < ${groups}u) { routine${index}(group - ${first}u, thread); }`;
  });
  const down = Math.ceil(groups / mostGroupsAcross);
  const across = Math.ceil(groups / down);
  const code = /* wgsl */ `
    struct Run { key: u32, zero: u32 }
    @group(0) @binding(0) var<uniform> run: Run;
    ${banks.map((bank, index) => `@group(1) @binding(${index}) var<storage, read_write> bank${bank}: array<f32>;`).join("\n")}
    var<workgroup> tiles: array<vec4f, ${Math.max(...routines.map((routine) => routine.tileVectors ?? 1))}>;
    var<workgroup> partials: array<f32, ${threads}>;
    ${mathLibrary}
    ${routines.map((routine, index) => `fn routine${index}(group: u32, thread: u32) {${routine.code}\n}`).join("\n")}

    @compute @workgroup_size(${threads})
    fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
      let group = id.y * ${across}u + id.x;
      ${branches.join(" else ")}
    }`;
  return { code, grid: [across, down], banks };
}
