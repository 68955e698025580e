import assert from "node:assert/strict";

/** Each element is within `tolerance`, which is relative for expected values above `scale` and absolute below. */
export function expectClose(actual, expected, tolerance, label = "", scale = 1) {
  assert.equal(actual.length, expected.length, `${label} has ${actual.length} elements, not ${expected.length}`);
  const isOff = (value, index) => !(Math.abs(actual[index] - value) <= tolerance * Math.max(scale, Math.abs(value)));
  const index = Array.from(expected).findIndex(isOff);
  assert.equal(index, -1, `${label}[${index}] is ${actual[index]}, not ${expected[index]}`);
}
