/** What sits at the far end of a virtual serial line. Time is an argument, so it runs on any clock. */
export interface VirtualDevice {
  /** When it next has bytes to send. Infinity if it has none. */
  readonly nextSeconds: number;
  /** `baud` is the rate that the host has set, or null where that cannot be known. */
  receive(bytes: Uint8Array, nowSeconds: number, baud: number | null): void;
  /** The bytes that have finished crossing the wire by now, or null. */
  transmit(nowSeconds: number): Uint8Array | null;
}
