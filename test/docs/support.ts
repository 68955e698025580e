import { readFileSync } from "node:fs";
import { packagePath } from "../../src/core/package.js";

export const page = (name) => readFileSync(packagePath("docs", name), "utf8");

export function examples(name, language) {
  return [...page(name).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, code]) => code);
}
