import type { z } from "zod";
import { suggest } from "./nearest.js";

export type KeyPath = readonly PropertyKey[];

export interface Problem {
  readonly path: KeyPath;
  readonly message: string;
}

export function describeValue(value: unknown): string {
  if (value === undefined || value === null) return "nothing";
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === "object") return "a block of keys";
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  return typeof value === "number" || typeof value === "boolean" ? String(value) : `a ${typeof value}`;
}

const typeNames: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a block of keys",
  record: "a block of keys",
};

function describeBound(relation: string, bound: number | bigint, origin: string): string {
  if (origin === "array") return `a list of ${relation} ${bound}`;
  return origin === "string" ? `text of ${relation} ${bound} characters` : `${relation} ${bound}`;
}

function expectationOf(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return typeNames[issue.expected] ?? issue.expected;
    case "invalid_value":
      return issue.values.map(String).join(" or ");
    case "too_small":
      return describeBound(issue.inclusive ? "at least" : "more than", issue.minimum, issue.origin);
    case "too_big":
      return describeBound(issue.inclusive ? "at most" : "less than", issue.maximum, issue.origin);
    default:
      return undefined;
  }
}

/** Words zod's findings as what was expected and found. A schema's own message wins over this. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    // Between braces, `velocity: 1,5` is a velocity of 1 and a key "5".
    const [key] = issue.keys;
    if (/^\d/.test(key) && issue.input?.[key] === null)
      return 'unknown key. Write a decimal with a point, as in "1.5".';
    const known = Object.keys((issue.inst as z.ZodObject).shape);
    return `unknown key. ${suggest(key, known)}`;
  }
  if (issue.code === "invalid_union" && issue.discriminator && Array.isArray(issue.options)) {
    const found = (issue.input as Record<string, unknown>)[issue.discriminator];
    return `expected ${issue.options.join(" or ")}, found ${describeValue(found)}.`;
  }
  const expected = expectationOf(issue);
  const needsQuotes = expected === typeNames.string && ["number", "boolean"].includes(typeof issue.input);
  return (
    expected && `expected ${expected}, found ${describeValue(issue.input)}.${needsQuotes ? " Put it in quotes." : ""}`
  );
}

/** One problem per issue, unknown keys first, since a misspelt key also shows up as a missing one. */
export function problemsOf(issues: readonly z.core.$ZodIssue[], parent: KeyPath = []): Problem[] {
  const isUnknownKey = (issue: z.core.$ZodIssue): number => Number(issue.code === "unrecognized_keys");
  return issues
    .toSorted((a, b) => isUnknownKey(b) - isUnknownKey(a))
    .flatMap((issue) => {
      const path = [...parent, ...issue.path];
      if (issue.code === "unrecognized_keys") return { path: [...path, issue.keys[0]], message: issue.message };
      if (issue.code === "invalid_key") return problemsOf(issue.issues, path);
      if (issue.code === "invalid_union" && issue.errors.length > 0) return unionProblems(issue, path);
      return { path, message: issue.message };
    });
}

/** The complaints of the alternative that the writer most likely meant, or else what each alternative expects. */
function unionProblems(issue: z.core.$ZodIssueInvalidUnion, path: KeyPath): Problem[] {
  const isWrongKind = ({ code, path }: z.core.$ZodIssue): boolean =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  const [meant] = issue.errors.filter((issues) => !issues.some(isWrongKind)).sort((a, b) => a.length - b.length);
  if (meant) return problemsOf(meant, path);
  if (issue.message !== "Invalid input") return [{ path, message: issue.message }];
  const messages = issue.errors.map(([first]) => first.message);
  const expectations = messages.map((message) => message.replace(/^expected |, found .*/gs, ""));
  return [{ path, message: `expected ${expectations.join(" or ")}${/, found .*/s.exec(messages[0])?.[0] ?? "."}` }];
}
