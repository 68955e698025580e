import { expect } from "vitest";

/** Each element is within `tolerance`, which is relative for expected values above `scale` and absolute below. */
export function expectClose(actual, expected, tolerance, label = "", scale = 1) {
  expect(actual.length, label).toBe(expected.length);
  const isOff = (value, index) => !(Math.abs(actual[index] - value) <= tolerance * Math.max(scale, Math.abs(value)));
  const index = Array.from(expected).findIndex(isOff);
  expect(index, `${label}[${index}] is ${actual[index]}, not ${expected[index]}`).toBe(-1);
}
