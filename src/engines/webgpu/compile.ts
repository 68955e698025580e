import type { Program } from "../../graph/graph.js";
import { planUnshared } from "../../graph/plan.js";
import { Memory } from "./memory.js";
import { schedule } from "./schedule.js";
import type { Task } from "./schedule.js";
import { loopRoutine } from "./wgsl/loop.js";
import { matmulRoutine } from "./wgsl/matmul.js";
import type { Routine } from "./wgsl/routine.js";
import { sampleRoutines } from "./wgsl/sample.js";
import { banksOf, dispatchOf } from "./wgsl/shader.js";
import type { Dispatch } from "./wgsl/shader.js";

/** What the code is fitted to. */
export interface Target {
  /** The most that one binding holds. */
  readonly bankFloats: number;
  /** The most storage buffers in one dispatch. */
  readonly mostBanks: number;
  /** How many workgroups it takes to occupy the device. */
  readonly busyGroups: number;
}

export interface Compiled {
  readonly memory: Memory;
  readonly graphs: ReadonlyMap<string, readonly Dispatch[]>;
}

/** A stage is one dispatch, unless that would bind too many banks. */
function pack(routines: readonly Routine[], mostBanks: number): Dispatch[] {
  const packs: Routine[][] = [];
  for (const routine of routines) {
    const roomy = packs.find((packed) => banksOf([...packed, routine]).length <= mostBanks);
    if (roomy) roomy.push(routine);
    else packs.push([routine]);
  }
  return packs.map(dispatchOf);
}

/** Plans a program's memory and writes its shaders. It needs no device. */
export function compile(program: Program, { bankFloats, mostBanks, busyGroups }: Target): Compiled {
  const schedules = [...program.graphs.values()].map((graph) =>
    schedule(planUnshared(graph, { transposedRightOperand: true })),
  );
  const memory = new Memory(program.variables, schedules, bankFloats);
  const routinesOf = (task: Task): Routine[] => {
    if (task.kind === "sample") return sampleRoutines(task, memory);
    return [task.kind === "loop" ? loopRoutine(task, memory) : matmulRoutine(task, memory, busyGroups)];
  };
  // Products take longest, so their workgroups are numbered, and started, first.
  const productsFirst = (a: Task, b: Task): number => Number(b.kind === "matmul") - Number(a.kind === "matmul");
  const dispatchesOf = (stage: Task[]): Dispatch[] =>
    pack(stage.toSorted(productsFirst).flatMap(routinesOf), mostBanks);
  const names = [...program.graphs.keys()];
  return { memory, graphs: new Map(names.map((name, index) => [name, schedules[index].flatMap(dispatchesOf)])) };
}
