/** A vector of real numbers. The four lists have one entry per dimension. */
export interface Space {
  readonly names: readonly string[];
  /** SI units such as "rad" or "m/s"; "" for a pure number or where the environment does not say. */
  readonly units: readonly string[];
  /** May be infinite. */
  readonly low: readonly number[];
  readonly high: readonly number[];
}
