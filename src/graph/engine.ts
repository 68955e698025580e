import type { Program } from "./graph.js";

export interface EngineDescription {
  readonly engine: string;
  readonly device: "cpu" | "gpu";
  /** For people: the BLAS and the thread count, or the GPU's name. */
  readonly detail: string;
}

/** A compiled program, with its variables kept on the engine's device. Variables start at zero. Calls act in order. */
export interface Session {
  readonly description: EngineDescription;

  /** Whether `run` only queues its work, and so holds up neither the caller nor an earlier `read`. */
  readonly queuesRuns?: boolean;

  /** Copies `values` into a variable, from element `offset` on. */
  write(variable: string, values: Float32Array, offset?: number): void;

  /** All of a variable, or a part. The array is valid until the session's next `write` or `run`. */
  read(variable: string, offset?: number, length?: number): Promise<Float32Array>;

  /** Runs graphs in turn. The first draws its noise from `tick`, the second from `tick + 1`, and so on. */
  run(graphs: readonly string[], tick: number): Promise<void> | void;

  close(): Promise<void>;
}

export type Engine = (program: Program, seed: number) => Promise<Session>;
