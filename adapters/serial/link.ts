/** A byte stream to a device, with the clock that its deadlines are on. */
export interface Link {
  /** For people: the port's path. */
  readonly name: string;
  readonly baud: number;
  /** Why the device is gone, for as long as it is. */
  readonly lost: string | null;

  nowSeconds(): number;
  /** Sends now or never: nothing is kept for later. */
  send(bytes: Uint8Array): void;
  /** Throws away whatever the system has not put on the wire yet. */
  dropUnsent(): void;
  /** Bytes that have arrived, or null. They are valid until the next call. */
  take(): Uint8Array | null;
  /** Resolves at the deadline, or sooner if there may be bytes to take. */
  wait(deadlineSeconds: number): Promise<void>;
  /** Blocks until that time, or for a few milliseconds if that is sooner. */
  sleep(untilSeconds: number): void;
  setBaud(baud: number): Promise<void>;
  close(): Promise<void>;
}

export type Connect = (port: string, baud: number) => Promise<Link>;

/** With a start and a stop bit, a byte is ten bits long. */
export function wireSeconds(byteCount: number, baud: number): number {
  return (byteCount * 10) / baud;
}

/** Hands what arrives to `accept` until it returns true or the deadline passes. Tells which came first. */
export async function listen(
  link: Link,
  deadlineSeconds: number,
  accept: (bytes: Uint8Array) => boolean,
): Promise<boolean> {
  while (link.lost === null) {
    // The clock is read first, so that a stall of this process cannot hide a reply that came in time.
    const late = link.nowSeconds() >= deadlineSeconds;
    const bytes = link.take();
    if (bytes && accept(bytes)) return true;
    if (late) break;
    await link.wait(deadlineSeconds);
  }
  return false;
}
