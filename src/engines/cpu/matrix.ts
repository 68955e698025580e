import { floatBytes } from "./wasm/simd.js";

/** A row-major matrix in the WebAssembly memory, as a BLAS takes it. */
export interface Matrix {
  readonly address: number;
  readonly transposed: boolean;
  readonly leading: number;
}

/** The part of a matrix that starts at this row and column. */
export function matrixFrom(matrix: Matrix, row: number, column: number): Matrix {
  const floats = matrix.transposed ? column * matrix.leading + row : row * matrix.leading + column;
  return { ...matrix, address: matrix.address + floats * floatBytes };
}
