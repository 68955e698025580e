import { InputError } from "../core/errors.js";
import type { KeyPath } from "./problems.js";
import { parseYaml } from "./yaml.js";

export interface Override {
  /** As the user typed it: `--set a.b=value`. */
  readonly flag: string;
  readonly path: KeyPath;
  readonly value: unknown;
}

/** Applies `a.b=value` to a copy of `root`. A list's item is addressed by its position from 0, or by its `name`. */
export function applyOverride(root: unknown, assignment: string): { root: unknown; override: Override } {
  const flag = `--set ${assignment}`;
  const [, keys, text] = /^([^=.]+(?:\.[^=.]+)*)=(.*)$/s.exec(assignment) ?? [];
  if (!keys) throw new InputError(`${flag}: expected KEY=VALUE, with dots between nested keys.`);
  const { value } = parseYaml(text, () => flag);
  const path: PropertyKey[] = [];

  function assign(parent: unknown, [key, ...deeper]: string[]): unknown {
    if (key === undefined) return value;
    if (Array.isArray(parent)) {
      const index = parent.findIndex((item, position) => String(position) === key || item?.name === key);
      if (index < 0) throw new InputError(`${flag}: the list has no item at position or with name "${key}".`);
      path.push(index);
      return parent.with(index, assign(parent[index], deeper));
    }
    const block = parent ?? {};
    if (typeof block !== "object") throw new InputError(`${flag}: "${path.join(".")}" is a value, and has no keys.`);
    path.push(key);
    return { ...block, [key]: assign((block as Record<string, unknown>)[key], deeper) };
  }

  return { root: assign(root, keys.trim().split(".")), override: { flag, path, value } };
}
