/** State to store, as named arrays. Each array is valid only until the next is asked for. */
export type SavedArrays = AsyncIterable<readonly [name: string, values: ArrayBufferView]>;

/** Gives back the bytes that were stored under a name, or `absent` if there are none. */
export type LoadArray = (name: string, absent?: ArrayBuffer) => ArrayBuffer;

/** Arrays that hold an object's whole state, so that saving and restoring is copying them. */
export type LiveArrays = Readonly<Record<string, Float32Array | Float64Array | Uint8Array>>;

/** The same memory, with no copy. */
export function bytesOf(values: ArrayBufferView): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
}

export function restoreArrays(arrays: LiveArrays, load: LoadArray): void {
  for (const [name, values] of Object.entries(arrays)) {
    const bytes = new Uint8Array(load(name));
    if (bytes.length !== values.byteLength) {
      throw new Error(`"${name}" was saved with ${bytes.length} bytes, but now has ${values.byteLength}`);
    }
    new Uint8Array(values.buffer, values.byteOffset).set(bytes);
  }
}
