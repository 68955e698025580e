import { z } from "zod";
import type { Config } from "../../config/config.js";
import { suggest } from "../../config/nearest.js";
import { isUnit, quantity } from "../../config/units.js";
import { clamp } from "../../core/numbers.js";
import type { Reading, ReadingContext, Readings } from "./readings/reading.js";
import type { TaskState } from "./state.js";

export interface TermContext extends Omit<ReadingContext, "term"> {
  readonly readings: Readings;
}

export interface ObservationTerm {
  readonly parts: readonly { readonly name: string; readonly unit: string; readonly limit: number }[];
  /** Writes its parts from `observation[start]` on. */
  observe(state: TaskState, observation: Float32Array, start: number): void;
}

interface Term {
  readonly kind: string;
  readonly reading: Reading;
  /** Room for the reading's values. */
  readonly values: Float64Array;
  /** A schema for a positive amount in the reading's unit. */
  readonly amount: z.ZodType<number>;
}

/** What each kind of term takes besides its reading's keys. */
export const termKeys = {
  observation: ["change", "limit", "scale", "history", "oldestFirst"],
  reward: ["weight", "shape", "scale"],
  condition: ["above", "below"],
};

/** A term is a reading's name, or a block with the name under `of`, the reading's keys and `ownKeys`. */
function parseTerm(term: Config, context: TermContext, ownKeys: readonly string[]): Term {
  const isBare = typeof term.value === "string";
  const named = isBare ? term : term.at("of");
  const kind = named.parse(z.string());
  const known = Object.keys(context.readings);
  if (!known.includes(kind)) throw named.error(`there is no reading "${kind}". ${suggest(kind, known)}`);
  const readingKind = context.readings[kind];
  const keys = ["of", ...ownKeys, ...(readingKind.keys ?? [])];
  if (!isBare) term.parse(z.strictObject(Object.fromEntries(keys.map((key) => [key, z.unknown().optional()]))));
  const reading = readingKind.create({ ...context, term });
  return { kind, reading, values: new Float64Array(reading.parts.length), amount: amountIn(reading.parts[0].unit) };
}

const factor = z.number().refine(Boolean, 'it is 0. For zeros, use the reading "constant".');

function amountIn(unit: string): z.ZodType<number> {
  return quantity(isUnit(unit) ? unit : "", z.number().positive());
}

/** The length of the term's vector. */
function sizeOf({ reading, values }: Term, state: TaskState): number {
  reading.read(state, values);
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at] ** 2;
  return Math.sqrt(sum);
}

/** `change` gives the reading's change per second, `limit` clips it, `scale` multiplies it, and `history` adds earlier ticks. */
export function createObservation(written: Config, context: TermContext): ObservationTerm {
  const { builder } = context;
  const { kind, reading, values } = parseTerm(written, context, termKeys.observation);
  const change = written.at("change").parse(z.boolean().default(false));
  const history = written.at("history").parse(z.int().min(0).max(100).default(0));
  const unitOf = (unit: string): string => (change ? `${unit || 1}/s` : unit);
  const limit = written.at("limit").parse(amountIn(unitOf(reading.parts[0].unit)).default(Infinity));
  const label = [kind, ...(change ? ["change"] : []), ...(limit < Infinity ? ["clipped"] : [])].join(".");

  const size = values.length;
  const factors = written
    .at("scale")
    .parse(Array.isArray(written.at("scale").value) ? z.array(factor).length(size) : factor.default(1));
  const scales = typeof factors === "number" ? Array<number>(size).fill(factors) : factors;
  const ages = [...Array(history + 1).keys()];
  if (written.at("oldestFirst").parse(z.boolean().default(false))) ages.reverse();
  const { rate } = builder.robot;
  const previous = builder.remember(change ? size : 0);
  const past = builder.remember(history * size);
  return {
    parts: ages
      .map((age) =>
        reading.parts.map(({ name, unit }, at) => ({
          name: `${label}.${name}${age ? `[-${age}]` : ""}`,
          unit: scales[at] === 1 ? unitOf(unit) : "",
          limit: limit * Math.abs(scales[at]),
        })),
      )
      .flat(),
    observe(state, observation, start) {
      const { memory } = state;
      const isFirst = state.tick === 0;
      reading.read(state, values);
      for (let at = 0; at < size; at++) {
        let value = values[at];
        if (change) {
          value = isFirst ? 0 : (value - memory[previous + at]) * rate;
          memory[previous + at] = values[at];
        }
        value = scales[at] * clamp(value, -limit, limit);
        observation[start + ages[0] * size + at] = value;
        for (let age = 0; age < history; age++) {
          const older = isFirst ? value : memory[past + age * size + at];
          memory[past + age * size + at] = value;
          observation[start + ages[age + 1] * size + at] = value = older;
        }
      }
    },
  };
}

/** How a reading's size, in units of the term's `scale`, becomes a reward before its `weight`. */
export const shapes = {
  linear: (size: number): number => size,
  square: (size: number): number => size ** 2,
  near: (size: number): number => 1 / (1 + size),
  within: (size: number): number => Number(size <= 1),
};

export function createReward(written: Config, context: TermContext): (state: TaskState) => number {
  const term = parseTerm(written, context, termKeys.reward);
  const weight = written.at("weight").parse(quantity(""));
  const names = Object.keys(shapes) as (keyof typeof shapes)[];
  const shape = shapes[written.at("shape").parse(z.enum(names).default("linear"))];
  const scale = written.at("scale").parse(term.amount.default(1));
  return (state) => weight * shape(sizeOf(term, state) / scale);
}

/** Holds while the reading's size is `above` one amount, `below` another, or both. */
export function createCondition(written: Config, context: TermContext): (state: TaskState) => boolean {
  const term = parseTerm(written, context, termKeys.condition);
  const above = written.at("above").parse(term.amount.default(-Infinity));
  const below = written.at("below").parse(term.amount.default(Infinity));
  if (above === -Infinity && below === Infinity) throw written.error('expected "above" or "below".');
  if (above >= below) throw written.error("this can never hold. For either of two conditions, write two terms.");
  return (state) => {
    const size = sizeOf(term, state);
    return size > above && size < below;
  };
}
