import { installBlas } from "../../adapters/mujoco/index.js";
import { adapterVenv } from "../../adapters/mujoco/venv.js";

/** On a fresh machine these take a download, which should not count against the first test's time limit. */
export default async function setup() {
  await Promise.all([adapterVenv("simulation", { report: console.error }), installBlas({ report: console.error })]);
}
