import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../core/errors.js";

const fileNames = {
  config: "config.yaml",
  versions: "versions.json",
  checkpoint: "checkpoint.bin",
  policy: "policy.onnx",
  bestPolicy: "best.onnx",
  tensorboard: "tensorboard",
};

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Where one training run keeps its files. */
export class RunFolder {
  readonly path: string;
  readonly #lock: string;

  constructor(path: string) {
    this.path = resolve(path);
    this.#lock = join(this.path, "training.pid");
  }

  /** Under `runs/`, named after the experiment and numbered past any that exist. */
  static next(experimentName: string): RunFolder {
    const stem = join("runs", experimentName.replace(/[^\p{L}\p{N}_-]+/gu, "-"));
    let number = 1;
    while (existsSync(`${stem}-${number}`)) number++;
    return new RunFolder(`${stem}-${number}`);
  }

  file(kind: keyof typeof fileNames): string {
    return join(this.path, fileNames[kind]);
  }

  checkUnused(): void {
    const taken = Object.values(fileNames).find((name) => existsSync(join(this.path, name)));
    if (!taken) return;
    throw new InputError(
      `${this.path} already holds ${taken}, and a run is never overwritten. Choose another --out, or go on with --resume.`,
    );
  }

  /** For a caller that knows the holder to be gone. */
  breakLock(): void {
    rmSync(this.#lock, { force: true });
  }

  /** Makes the folder if need be, and keeps any other training process out of it meanwhile. */
  async whileLocked<T>(work: () => Promise<T>): Promise<T> {
    if (existsSync(this.#lock)) {
      const holder = Number(readFileSync(this.#lock, "utf8"));
      if (isAlive(holder)) {
        throw new InputError(`Process ${holder} is training in ${this.path}. If that is not so, delete ${this.#lock}.`);
      }
      rmSync(this.#lock, { force: true });
    }
    try {
      mkdirSync(this.path, { recursive: true });
      writeFileSync(this.#lock, String(process.pid), { flag: "wx" });
    } catch (error) {
      throw new InputError(`Cannot train in ${this.path}: ${messageOf(error)}`);
    }
    try {
      return await work();
    } finally {
      rmSync(this.#lock, { force: true });
    }
  }
}
