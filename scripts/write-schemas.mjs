import { writeFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";
import { packagePath } from "../dist/src/core/package.js";
import { fileSchemas } from "./file-schemas.mjs";

for (const [name, schema] of Object.entries(fileSchemas)) {
  const filepath = packagePath("schemas", name);
  writeFileSync(filepath, await format(JSON.stringify(schema), { ...(await resolveConfig(filepath)), filepath }));
}
