import { fileURLToPath } from "node:url";
import { pinnedVenv, pythonIn } from "../dist/adapters/mujoco/venv.js";

/**
 * The interpreter of a cached virtual environment with the packages in scripts/requirements/NAME.txt, built on first
 * use. Run its tools with `-m`.
 */
export async function pythonWith(name) {
  const requirements = fileURLToPath(new URL(`requirements/${name}.txt`, import.meta.url));
  return pythonIn(await pinnedVenv(requirements, { report: console.error }));
}
