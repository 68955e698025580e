import type { Fault, Rule } from "./verdict.js";

/** `detail` says what happened, with VALUE and LIMIT standing for those numbers. */
export function createFault(rule: Rule, joint: string | null, value: number, limit: number, detail: string): Fault {
  const filled = detail.replace("VALUE", rounded(value)).replace("LIMIT", rounded(limit));
  return { ...plainFault(rule, joint, filled), value: finiteOrNull(value), limit: finiteOrNull(limit) };
}

/** A fault that has no value and no limit. */
export function plainFault(rule: Rule, joint: string | null, detail: string): Fault {
  const subject = joint === null ? rule : `${rule} on "${joint}"`;
  return { rule, joint, value: null, limit: null, message: `${subject}: ${detail}` };
}

function rounded(value: number): string {
  return String(Number(value.toPrecision(4)));
}

function finiteOrNull(value: number): number | null {
  return Number.isFinite(value) ? value : null;
}
