import { z } from "zod";
import { describeValue } from "./problems.js";

const degree = Math.PI / 180;
const angles = { rad: 1, radian: 1, radians: 1, deg: degree, degree, degrees: degree, "°": degree, rev: 2 * Math.PI };
const lengths = { m: 1, cm: 0.01, mm: 0.001 };
const torques = { "N*m": 1, Nm: 1, "N m": 1, "N.m": 1, "N·m": 1, mNm: 1e-3, "kg*cm": 0.0980665, "kgf*cm": 0.0980665 };

function per(sizes: Record<string, number>, ...times: string[]): Record<string, number> {
  return Object.fromEntries(
    Object.entries(sizes).flatMap(([name, size]) => times.map((time) => [`${name}/${time}`, size])),
  );
}

/** For each unit that Reins computes in, the units that people may write, and how large each is. */
const spellings = {
  rad: angles,
  "rad/s": { ...per(angles, "s", "sec"), rpm: Math.PI / 30 },
  "rad/s^2": per(angles, "s^2", "s2", "s²", "s/s"),
  "rad/s^3": per(angles, "s^3", "s3", "s³"),
  m: lengths,
  "m/s": per(lengths, "s", "sec"),
  "m/s^2": per(lengths, "s^2", "s2", "s²", "s/s"),
  "m/s^3": per(lengths, "s^3", "s3", "s³"),
  s: { s: 1, sec: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, min: 60, h: 3600 },
  Hz: { Hz: 1, hz: 1, kHz: 1000 },
  N: { N: 1 },
  "N/s": { "N/s": 1 },
  "N*m": torques,
  "N*m/s": per(torques, "s"),
  kg: { kg: 1, g: 1e-3 },
  degC: { degC: 1, "°C": 1, C: 1 },
  V: { V: 1, mV: 1e-3 },
  A: { A: 1, mA: 1e-3 },
  "": { "%": 0.01 },
} satisfies Record<string, Record<string, number>>;

export type Unit = keyof typeof spellings;

export function isUnit(text: string): text is Unit {
  return Object.hasOwn(spellings, text);
}

export function spellingsOf(unit: Unit): string[] {
  return Object.keys(spellings[unit]);
}

/** The number and the unit's name, which is "" for a bare number, in quotes or not. */
export function splitQuantity(written: unknown): [number: number, unitName: string] {
  if (typeof written !== "string") return [typeof written === "number" ? written : NaN, ""];
  const [, digits, name] = /^([-+]?\.?\d[\d_.]*(?:e[-+]?\d+)?)\s*(.*)$/is.exec(written.trim().replace("−", "-")) ?? [];
  return digits ? [Number(digits.replaceAll("_", "")), name] : [NaN, ""];
}

/** A number, or text such as "90 deg", in `unit`. NaN if it is neither, or measures something else. */
export function convert(written: unknown, unit: Unit): number {
  const [number, name] = splitQuantity(written);
  const sizes: Record<string, number> = spellings[unit];
  return number * (name === "" ? 1 : sizes[name]);
}

export function expectation(unit: Unit): string {
  if (unit === "") return "a number or a percentage";
  const other = spellingsOf(unit).find((name) => /^(deg|mm|ms)\b/.test(name));
  return `a number in ${unit}${other ? `, or one with its unit such as "20 ${other}"` : ""}`;
}

/** For the editors' schemas, since zod cannot see into a transform. */
export const quantities = z.registry<{ unit: Unit }>();

/** A finite number in `unit`, which may be written in any unit of the same dimension: `90 deg`, `45 deg/s`, `20 ms`. */
export function quantity(unit: Unit, bounds: z.ZodNumber = z.number()): z.ZodType<number, number | string> {
  return z
    .custom<number | string>()
    .transform((written, context) => {
      const value = convert(written, unit);
      if (!Number.isFinite(value)) context.addIssue(`expected ${expectation(unit)}, found ${describeValue(written)}.`);
      return value;
    })
    .pipe(bounds)
    .register(quantities, { unit });
}

export function positiveQuantity(unit: Unit): z.ZodType<number, number | string> {
  return quantity(unit, z.number().positive());
}

/** `[low, high]`, with low below high. */
export function quantityRange(unit: Unit): z.ZodType<[number, number], [number | string, number | string]> {
  return z.tuple([quantity(unit), quantity(unit)]).superRefine(([low, high], context) => {
    if (low >= high) context.addIssue(`expected [low, high] with low below high, found [${low}, ${high}].`);
  });
}
