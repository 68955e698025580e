import type { Range } from "../core/limits.js";

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

/** How far `value` is above the range, or below it (negative). 0 inside it. */
export function excess(value: number, low: number, high: number): number {
  return value - clamp(value, low, high);
}

export function boundsOf(position: Range | "continuous"): Range {
  return position === "continuous" ? [-Infinity, Infinity] : position;
}
