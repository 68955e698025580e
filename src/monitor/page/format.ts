import { roughly } from "../../core/numbers.js";

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** Three digits or more: 0.0123, 4.56, 12,345. */
export function formatNumber(value: number | null | undefined): string {
  if (typeof value !== "number" || !Number.isFinite(value)) return "–";
  if (value !== 0 && Math.abs(value) < 1e-4) return value.toExponential(1);
  return Math.abs(value) >= 100 ? grouped.format(value) : String(roughly(value));
}

export function formatShare(share: number | undefined): string {
  return share !== undefined && Number.isFinite(share) ? `${formatNumber(100 * share)}%` : "–";
}

export function formatSeconds(seconds: number): string {
  if (seconds < 120) return `${formatNumber(seconds)} s`;
  return seconds < 7200 ? `${formatNumber(seconds / 60)} min` : `${formatNumber(seconds / 3600)} h`;
}
