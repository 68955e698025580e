import { pinnedVenv, pythonIn } from "../dist/adapters/mujoco/venv.js";
import { packagePath } from "../dist/src/core/package.js";

/**
 * The interpreter of a cached virtual environment with the packages in scripts/requirements/NAME.txt, built on first
 * use. Run its tools with `-m`.
 */
export async function pythonWith(name) {
  const requirements = packagePath("scripts/requirements", `${name}.txt`);
  return pythonIn(await pinnedVenv(requirements, { report: console.error }));
}
