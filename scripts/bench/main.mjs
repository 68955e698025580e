// npm run bench [CASE...]: measures the cases in cases/ beside their peers, and prints a Markdown table.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { markdownTable } from "./harness.mjs";

// Overrides of OpenBLAS's own detection would slow one side only. Workers read the environment the process began with.
const { OPENBLAS_CORETYPE, OPENBLAS_L2_SIZE, ...env } = process.env;
if (OPENBLAS_CORETYPE !== undefined || OPENBLAS_L2_SIZE !== undefined) {
  const args = [...process.execArgv, ...process.argv.slice(1)];
  process.exit(spawnSync(process.execPath, args, { env, stdio: "inherit" }).status ?? 1);
}

const known = readdirSync(new URL("cases", import.meta.url)).map((file) => file.replace(/\.mjs$/, ""));
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no case "${unknown}". The cases are: ${known.join(", ")}.`);
  process.exit(2);
}

const rows = [];
for (const name of names) {
  console.error(`Measuring ${name}`);
  try {
    rows.push(...(await (await import(`./cases/${name}.mjs`)).default()));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
// A case that failed may have left its peers waiting.
process.stdout.write(`${markdownTable(rows)}\n`, () => process.exit());
