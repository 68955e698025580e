import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../core/errors.js";
import { misspellingOf } from "./nearest.js";
import { applyOverride, type Override } from "./overrides.js";
import { type KeyPath, type Problem, problemsOf, wordIssue } from "./problems.js";
import { readYaml, type TagReaders } from "./yaml.js";

export interface ConfigOptions {
  /** Each `a.b=value`, as given to `--set`. */
  readonly overrides?: readonly string[];
  readonly tags?: TagReaders;
}

/** Where a whole configuration came from. */
interface Origin {
  readonly root: unknown;
  readonly folder: string;
  readonly overrides: readonly Override[];
  place(path: KeyPath): string;
}

const maxProblemsShown = 5;

// zod passes no context to a schema, and parsing is synchronous, so `filePath` finds its origin here.
let parsing: Origin | undefined;

/** A path, made absolute: relative to the file that names it, or to the working folder if a flag or caller gave it. */
export const filePath: z.ZodType<string, string> = z
  .string()
  .min(1)
  .transform((text) => {
    const fromFlag = parsing?.overrides.some(({ value }) => value === text);
    return resolve(fromFlag ? "" : (parsing?.folder ?? ""), text.replace(/^~(?=\/)/, homedir));
  });

function childOf(parent: unknown, key: PropertyKey): unknown {
  return typeof parent === "object" && parent !== null ? Reflect.get(parent, key) : undefined;
}

/** A part of a configuration, not yet validated, that remembers where it was written. */
export class Config {
  readonly #origin: Origin;
  readonly #path: KeyPath;

  private constructor(
    origin: Origin,
    path: KeyPath,
    readonly value: unknown,
  ) {
    this.#origin = origin;
    this.#path = path;
  }

  static fromFile(file: string, options: ConfigOptions = {}): Config {
    const yaml = readYaml(file, options.tags);
    // This is how a JSON file names its schema to an editor.
    Reflect.deleteProperty(Object(yaml.value), "$schema");
    return Config.#from(yaml.value, dirname(file), (path) => `${file}:${yaml.lineOf(path)}`, options);
  }

  /** A library caller's plain object. Errors start with `label` in place of a file and line. */
  static fromObject(value: unknown, label: string, options: ConfigOptions = {}): Config {
    return Config.#from(value, "", () => label, options);
  }

  static #from(written: unknown, folder: string, place: Origin["place"], options: ConfigOptions): Config {
    let root = written;
    const overrides = (options.overrides ?? []).map((assignment) => {
      const applied = applyOverride(root, assignment);
      root = applied.root;
      return applied.override;
    });
    return new Config({ root, folder, overrides, place }, [], root);
  }

  at(...path: KeyPath): Config {
    return new Config(this.#origin, [...this.#path, ...path], path.reduce(childOf, this.value));
  }

  /** Validates this part. Write blocks with `z.strictObject`, so that a misspelt key is refused. */
  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    const result = this.#tryParse(schema);
    if (result.success) return result.data;
    throw this.#errorOf(result.error.issues);
  }

  /** For a part that need not be complete yet. */
  refuseUnknownKeys(schema: z.ZodType): void {
    const unknown = this.#tryParse(schema).error?.issues.filter(({ code }) => code === "unrecognized_keys");
    if (unknown?.length) throw this.#errorOf(unknown);
  }

  /** An error about this part, for checks that a schema cannot make: `arm.yaml:7: joints.elbow.id: MESSAGE`. */
  error(message: string): InputError {
    return new InputError(this.#word({ path: this.#path, message }));
  }

  #tryParse<Schema extends z.ZodType>(schema: Schema): z.ZodSafeParseResult<z.output<Schema>> {
    const outer = parsing;
    parsing = this.#origin;
    try {
      return schema.safeParse(this.value, { error: wordIssue, jitless: true });
    } finally {
      parsing = outer;
    }
  }

  #errorOf(issues: readonly z.core.$ZodIssue[]): InputError {
    const problems = problemsOf(issues, this.#path).slice(0, maxProblemsShown);
    const lines = problems.map((problem) => this.#word(this.#blamingMisspelling(problem)));
    return new InputError([...new Set(lines)].join("\n"));
  }

  /** A key that decides which others there are, such as `type`, is missed before any key can be called unknown. */
  #blamingMisspelling(problem: Problem): Problem {
    const [parent, wanted] = [problem.path.slice(0, -1), String(problem.path.at(-1))];
    const typed = misspellingOf(wanted, parent.reduce(childOf, this.#origin.root));
    return typed ? { path: [...parent, typed], message: `unknown key. Did you mean "${wanted}"?` } : problem;
  }

  #word({ path, message }: Problem): string {
    const origin = this.#origin;
    const override = origin.overrides.findLast(
      (override) => path.length > 0 && override.path.slice(0, path.length).every((key, depth) => key === path[depth]),
    );
    let value = origin.root;
    const names = path.map((key) => {
      value = childOf(value, key);
      const name = typeof key === "number" && childOf(value, "name");
      return typeof name === "string" && name ? name : String(key);
    });
    return [override?.flag ?? origin.place(path), names.join("."), message].filter(Boolean).join(": ");
  }
}
