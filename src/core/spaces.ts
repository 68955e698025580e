/** A vector of real numbers. The four lists have one entry per dimension. */
export interface Space {
  readonly names: readonly string[];
  /** SI units such as "rad" or "m/s"; "" for a pure number or where the environment does not say. */
  readonly units: readonly string[];
  /** May be infinite. */
  readonly low: readonly number[];
  readonly high: readonly number[];
  /** Where it is one whole number from `low` to `high`, which picks one of this many actions. */
  readonly choices?: number;
}

/** A plain copy of a space as the protocol carries it, where 0 stands for no choices. */
export function plainSpace({ names, units, low, high, choices }: Space): Space {
  return { names, units, low, high, ...(choices ? { choices } : {}) };
}
