// Runs Stryker on the gate. Fails unless the mutants that survive are just those that have an explanation.
// Usage: node scripts/mutate-gate.mjs [FILE_OF_SRC_SAFETY]...
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { Stryker } from "@stryker-mutator/core";
import { parse } from "yaml";

const EXPLANATIONS = "test/safety/surviving-mutants.yaml";
const files = process.argv.slice(2);
const mutants = await new Stryker(files.length > 0 ? { mutate: files } : {}).runMutationTest();

/** Its file, and its line as mutated. Line numbers would change with every edit. */
function describe({ fileName, location: { start, end }, replacement }) {
  const lines = readFileSync(fileName, "utf8").split("\n");
  const line =
    lines[start.line - 1].slice(0, start.column - 1) + replacement + lines[end.line - 1].slice(end.column - 1);
  return `${basename(fileName)} | ${line.trim().replace(/\s+/g, " ")}`;
}

const mutated = new Set(mutants.map(({ fileName }) => basename(fileName)));
const survivors = mutants.filter(({ status }) => status !== "Killed" && status !== "Timeout").map(describe);
const explained = parse(readFileSync(EXPLANATIONS, "utf8"))
  .flatMap((group) => group.mutants)
  .filter((mutant) => mutated.has(mutant.split(" ")[0]));
const outdated = new Set(explained);
const unexplained = survivors.filter((mutant) => !outdated.delete(mutant));

for (const mutant of unexplained) console.error(`Kill with a test, or explain in ${EXPLANATIONS}: ${mutant}`);
for (const mutant of outdated) console.error(`No longer survives: ${mutant}`);
console.log(JSON.stringify({ mutants: mutants.length, survivors: survivors.length, unexplained: unexplained.length }));
process.exitCode = unexplained.length + outdated.size === 0 ? 0 : 1;
