/** A failure that Reins can explain. The command prints the message alone and exits with `exitStatus`. */
export class ReinsError extends Error {
  override readonly name: string = "ReinsError";
  readonly exitStatus: number = 1;
}

/** A file, flag or argument is wrong. The message says where, what was expected and found, and what to do next. */
export class InputError extends ReinsError {
  override readonly name = "InputError";
  override readonly exitStatus = 2;
}

/** Training has met an infinity or NaN, so its state must not replace the last checkpoint. */
export class NonFiniteError extends ReinsError {
  override readonly name = "NonFiniteError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
