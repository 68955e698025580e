import { join } from "node:path";
import { pinnedVenv, pythonIn } from "../dist/adapters/mujoco/venv.js";

/**
 * The interpreter of a cached virtual environment with the packages in scripts/requirements/NAME.txt, built on first
 * use. Run its tools with `-m`.
 */
export async function pythonWith(name) {
  const requirements = join(import.meta.dirname, "requirements", `${name}.txt`);
  return pythonIn(await pinnedVenv(requirements, { report: console.error }));
}
