// The settings that a sweep varies, as written after --vary.
import { stringify } from "yaml";
import type { Dimension } from "../../../adapters/mujoco/index.js";
import { parseYaml } from "../../config/yaml.js";
import { InputError } from "../../core/errors.js";
import { clamp } from "../../core/numbers.js";

export type Space = Readonly<Record<string, Dimension>>;
/** A value for each varied key. Text is YAML, as after --set. */
export type Point = Readonly<Record<string, string | number>>;

/** Rejects if the experiment cannot take `key=value`. */
type Check = (override: string) => Promise<unknown>;

/** A range whose ends differ by this factor is searched on a logarithmic scale. */
const logarithmicFactor = 10;

export async function parseSpace(texts: readonly string[], check: Check): Promise<Space> {
  const space = new Map<string, Dimension>();
  for (const text of texts) {
    const flag = `--vary ${text}`;
    const [, key, values] = /^\s*([^=]*[^=\s])\s*=\s*(.*\S)\s*$/s.exec(text) ?? [];
    if (!key) throw new InputError(`${flag}: expected KEY=A,B,C or KEY=LOW..HIGH.`);
    if (key === "seed") throw new InputError(`${flag}: every trial runs several seeds. Use --seeds and --seed.`);
    if (space.has(key)) throw new InputError(`${flag}: ${key} is varied twice.`);
    const checkValue = (value: string | number) =>
      check(`${key}=${value}`).catch((error: unknown) => {
        throw error instanceof InputError
          ? new InputError(error.message.replaceAll(`--set ${key}=${value}`, flag))
          : error;
      });
    space.set(key, await parseDimension(values, flag, checkValue));
  }
  return Object.fromEntries(space);
}

async function parseDimension(
  text: string,
  flag: string,
  check: (value: string | number) => Promise<unknown>,
): Promise<Dimension> {
  const range = /^([-+.\d_e]*\d)\s*\.\.\s*([-+.\d_e]*\d)$/i.exec(text);
  if (range) {
    const [low, high] = range.slice(1).map((end) => Number(end.replaceAll("_", "")));
    if (!(low < high)) throw new InputError(`${flag}: expected two numbers, the lower one first.`);
    await check(low);
    await check(high);
    const takesFractions = () => check(low + 0.5).then(Boolean, () => false);
    const whole = Number.isInteger(low) && Number.isInteger(high) && !(await takesFractions());
    return { low, high, whole, log: low > 0 && high / low >= logarithmicFactor - 1e-9 };
  }
  if (/\d,0\d/.test(text)) throw new InputError(`${flag}: a comma parts two values. Write numbers as 1_000 and 0.001.`);
  const values = parseYaml(`[${text}]`, () => flag).value as unknown[];
  // `[1, 2]` is as good as `1,2`.
  const listed: unknown[] = values.length === 1 && Array.isArray(values[0]) ? values[0] : values;
  const style = { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 } as const;
  const choices = [...new Set(listed.map((value) => stringify(value, style).trim()))];
  if (choices.length < 2)
    throw new InputError(`${flag}: expected two values or more, with commas between them. For one, use --set.`);
  for (const choice of choices) await check(choice);
  return { choices };
}

/** How many combinations there are: infinitely many if a key has a range. */
export function gridSize(space: Space): number {
  return Object.values(space).reduce((size, it) => size * ("choices" in it ? it.choices.length : Infinity), 1);
}

/** The last key changes fastest. */
export function gridPoint(space: Space, index: number): Point {
  const lists = Object.entries(space) as [string, Extract<Dimension, { choices: unknown }>][];
  return Object.fromEntries(
    lists.map(([key, { choices }], place) => {
      const stride = gridSize(Object.fromEntries(lists.slice(place + 1)));
      return [key, choices[Math.floor(index / stride) % choices.length]];
    }),
  );
}

/** To three digits, so that what the report shows is what ran. */
export function rounded(point: Point, space: Space): Point {
  return Object.fromEntries(
    Object.entries(space).map(([key, it]) => {
      if ("choices" in it || it.whole) return [key, point[key]];
      const digits = 3 + Math.max(0, Math.floor(Math.log10(Math.max(-it.low, it.high) / (it.high - it.low))));
      return [key, clamp(Number(Number(point[key]).toPrecision(digits)), it.low, it.high)];
    }),
  );
}

export function overridesOf(point: Point): string[] {
  return Object.entries(point).map(([key, value]) => `${key}=${value}`);
}
