// From a zod schema to what an editor checks as a person types.
import { z } from "zod";
import { expectation, quantities, spellingsOf } from "../dist/src/config/units.js";

/** Editors follow YAML 1.2, in which `1_000_000` is text. */
const grouped = String.raw`^[-+]?\d+(_\d+)+`;

function describeUnit(unit) {
  const names = spellingsOf(unit).map((name) => name.replaceAll(/[*.^]/g, "\\$&"));
  return {
    description: expectation(unit).replace(/^a/, "A").concat("."),
    type: ["number", "string"],
    pattern: String.raw`^[-+−]?[\d_.]+([eE][-+]?\d+)?\s*(${names.join("|")})?$`,
  };
}

/** Draft 7, which is the newest that editors know. */
export function jsonSchemaOf(schema, title) {
  const definitions = {};
  function override({ zodSchema, jsonSchema }) {
    const { unit } = quantities.get(zodSchema) ?? {};
    if (unit !== undefined) {
      const name = unit.replace("/", "-per-").replace("*", "-").replace("^", "") || "factor";
      definitions[name] = describeUnit(unit);
      const { $schema: _, type: _type, ...bounds } = z.toJSONSchema(zodSchema.out);
      Object.assign(jsonSchema, bounds, { allOf: [{ $ref: `#/definitions/${name}` }] });
    }
    for (const end of ["minimum", "maximum"]) {
      if (Math.abs(jsonSchema[end]) === Number.MAX_SAFE_INTEGER) delete jsonSchema[end];
    }
    if (["integer", "number"].includes(jsonSchema.type) && !jsonSchema.enum && !(jsonSchema.maximum < 1000)) {
      Object.assign(jsonSchema, { type: [jsonSchema.type, "string"], pattern: grouped });
    }
    if (Array.isArray(jsonSchema.items)) {
      Object.assign(jsonSchema, { minItems: jsonSchema.items.length, maxItems: jsonSchema.items.length });
    }
  }
  const json = z.toJSONSchema(schema, { target: "draft-7", io: "input", unrepresentable: "any", override });
  return { $schema: json.$schema, title, ...json, definitions: { ...json.definitions, ...definitions } };
}
