/** A little-endian value in a servo's memory. */
export interface Register {
  readonly address: number;
  readonly size: 1 | 2 | 4;
  /** How it holds a negative value: as two's complement, or as a magnitude with this bit set. */
  readonly sign?: "complement" | number;
}

export function decodeValue({ size, sign }: Register, bytes: Uint8Array, at: number): number {
  let bits = 0;
  for (let byte = size - 1; byte >= 0; byte--) bits = (bits << 8) | bytes[at + byte];
  if (sign === undefined) return bits >>> 0;
  if (sign === "complement") return (bits << (32 - 8 * size)) >> (32 - 8 * size);
  const magnitude = bits & ((1 << sign) - 1);
  return bits & (1 << sign) ? 0 - magnitude : magnitude;
}

/** Throws for a value that does not fit, since one that wrapped round would be a wild command. */
export function encodeValue(
  { address, size, sign }: Register,
  value: number,
  bytes: Uint8Array | number[],
  at: number,
): void {
  const valueBits = typeof sign === "number" ? sign : 8 * size - (sign ? 1 : 0);
  if (!Number.isInteger(value) || Math.abs(value) >= 2 ** valueBits || (value < 0 && sign === undefined)) {
    throw new RangeError(`${value} does not fit the register at ${address}.`);
  }
  const bits = typeof sign === "number" && value < 0 ? -value | (1 << sign) : value;
  for (let byte = 0; byte < size; byte++) bytes[at + byte] = (bits >> (8 * byte)) & 0xff;
}
