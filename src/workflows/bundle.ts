import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { filePath } from "../config/config.js";
import { readYaml } from "../config/yaml.js";
import { InputError, messageOf, ReinsError } from "../core/errors.js";
import { packagePath } from "../core/package.js";
import type { Reporter } from "../core/reporter.js";
import { decodePolicy } from "../policy/file.js";
import { readPolicyFile } from "../policy/load.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { readModelFile } from "../robot/model/read.js";
import { isFreeFolder } from "../store/free-folder.js";
import { loadRobot } from "./drivers.js";
import { checkFit, type FitCheckOptions } from "./policy-fit.js";

export interface BundleOptions extends FitCheckOptions {
  /** A new or empty folder. */
  readonly out: string;
  readonly report?: Reporter | undefined;
}

export interface BundleResult {
  readonly folder: string;
  readonly bytes: number;
}

type Files = Map<string, string | Uint8Array>;

/** The calibration that the robot's driver would read, if it has one. */
async function calibrationOf(robot: RobotFile): Promise<string | undefined> {
  const { families } = await import("../../adapters/serial/servos/settings.js");
  if (!Object.hasOwn(families, String(robot.driver.at("type").value))) return undefined;
  const settings = (await import("./servo-settings.js")).servoSettingsOf(robot);
  const { findCalibration } = await import("../../adapters/serial/servos/calibration-file.js");
  return findCalibration(settings) && settings.calibrationPath;
}

/** The robot file as it was written, comments included, with the files that it names beside it. */
async function robotFiles(path: string, robot: RobotFile): Promise<Files> {
  const files: Files = new Map();
  const { document } = readYaml(path);
  const driver: Record<string, unknown> = {};
  if (robot.modelPath) {
    // One text, with its includes and the hulls of its meshes inside.
    files.set("model.xml", readModelFile(robot.modelPath).xml);
    document.set("model", "model.xml");
  }
  const calibration = await calibrationOf(robot);
  if (calibration) {
    files.set("calibration.json", readFileSync(calibration));
    driver.calibration = "calibration.json";
  }
  if (typeof robot.driver.at("port").value === "string") driver.port = robot.driver.at("port").parse(filePath);
  if (Object.keys(driver).length > 0) {
    document.set("driver", document.createNode({ ...(robot.driver.value as object), ...driver }));
  }
  return files.set("robot.yaml", document.toString({ lineWidth: 0 }));
}

/** `words` come before the user's own. Those that name a file of the bundle are found beside the script. */
function launcher(files: Files, words: readonly string[]): string {
  const written = words.map((word) => (files.has(word) ? `\`\${__dirname}/${word}\`` : `"${word}"`));
  const insertion = words.length > 0 ? `process.argv.splice(2, 0, ${written.join(", ")});\n` : "";
  return `#!/usr/bin/env node\n${insertion}require("./runtime/start.cjs");\n`;
}

/** The packed code, and the data files that the package ships for it. */
function copyRuntime(folder: string): void {
  const packed = packagePath("dist", "runtime");
  if (!existsSync(packed)) throw new ReinsError("Only a full install of Reins, once built, can make a bundle.");
  cpSync(packed, folder, { recursive: true });
  const { files } = JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as { files: string[] };
  const shipped = files.filter((name) => !/^(!|dist\b|docs\b|schemas\b)/.test(name) && existsSync(packagePath(name)));
  const filter = (path: string): boolean => !/(\.ts|__pycache__)$/.test(path);
  for (const name of ["package.json", "LICENSE", ...shipped]) {
    cpSync(packagePath(name), join(folder, name), { recursive: true, filter });
  }
}

function writeBundle(folder: string, files: Files): void {
  const partial = `${folder}.partial-${process.pid}`;
  try {
    mkdirSync(dirname(folder), { recursive: true });
    mkdirSync(partial);
    for (const [name, contents] of files) {
      const isLauncher = name === "run.js" || name === "reins.js";
      writeFileSync(join(partial, name), contents, { mode: isLauncher ? 0o777 : 0o666 });
    }
    copyRuntime(join(partial, "runtime"));
    renameSync(partial, folder);
  } catch (error) {
    if (existsSync(partial)) rmSync(partial, { recursive: true });
    if (error instanceof ReinsError) throw error;
    throw new InputError(`Cannot write ${folder}: ${messageOf(error)}.`, { cause: error });
  }
}

/** Packs a policy, its robot file and the runtime into a folder that needs only Node, on any processor. */
export async function bundle(policyPath: string, options: BundleOptions): Promise<BundleResult> {
  const { taskFile, allowTighterLimits, report } = options;
  const folder = resolve(options.out);
  // An older bundle may hold the only copy of a calibration.
  if (!isFreeFolder(folder)) {
    throw new InputError(`${folder} already exists. Name a new folder with --out.`);
  }
  // Read once, since training may replace it meanwhile.
  const stored = await readPolicyFile(policyPath);
  const policy = decodePolicy(stored.bytes, stored.path);
  const robot = loadRobot(options.robot);
  await checkFit(policy.spec, robot, options);
  if (robot.driver.at("type").value === "mujoco") {
    report?.("The robot's driver is the simulator, which needs Python. For hardware, change it in robot.yaml.");
  }

  const files = await robotFiles(options.robot, robot);
  files.set("policy.onnx", stored.bytes);
  const run = [
    "run",
    "policy.onnx",
    "--robot",
    "robot.yaml",
    ...(allowTighterLimits ? ["--allow-tighter-limits"] : []),
  ];
  if (taskFile !== undefined) {
    files.set("task.ts", readFileSync(taskFile));
    run.push("--task", "task.ts");
  }
  files.set("run.js", launcher(files, run)).set("reins.js", launcher(files, []));
  writeBundle(folder, files.set("package.json", '{ "type": "commonjs" }\n'));

  const sizes = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => statSync(join(folder, name)));
  return { folder, bytes: sizes.reduce((sum, status) => sum + (status.isFile() ? status.size : 0), 0) };
}
