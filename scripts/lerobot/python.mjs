import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pythonWith } from "../python-tools.mjs";

/**
 * Gives a way to run a script of this folder with LeRobot, offline and with its caches in `scratch`. A call returns the
 * JSON on the script's last line. LEROBOT_PYTHON names an interpreter that has LeRobot, in place of a large install.
 */
export async function leRobotRunner(scratch, python = process.env.LEROBOT_PYTHON) {
  python ??= await pythonWith("lerobot");
  const offline = { HF_HUB_OFFLINE: "1", HF_DATASETS_OFFLINE: "1", WANDB_MODE: "disabled" };
  const env = { ...process.env, ...offline, HF_HOME: join(scratch, "cache"), CUDA_VISIBLE_DEVICES: "" };
  return (script, ...args) => {
    const path = fileURLToPath(new URL(script, import.meta.url));
    const options = { env, cwd: scratch, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" };
    return JSON.parse(
      execFileSync(python, [path, ...args], options)
        .trim()
        .split("\n")
        .at(-1),
    );
  };
}
