import { PythonHelper } from "./helper.js";
import { adapterVenv, pythonIn, type PythonOptions } from "./venv.js";

export type Dimension =
  | { readonly choices: readonly string[] }
  | { readonly low: number; readonly high: number; readonly log: boolean; readonly whole: boolean };

type Point = Readonly<Record<string, string | number>>;

/** Optuna's TPE sampler. It keeps nothing between calls, so a search resumes from its history alone. */
export class Optimizer {
  static async start({ report }: Pick<PythonOptions, "report">): Promise<Optimizer> {
    const python = pythonIn(await adapterVenv("optuna", { report }));
    return new Optimizer(new PythonHelper(python, "run_optuna.py", "Optuna", report));
  }

  private constructor(private readonly helper: PythonHelper) {}

  /** The next point to try, to raise the score. A score of null is still being measured. */
  suggest(
    space: Readonly<Record<string, Dimension>>,
    history: readonly { point: Point; score: number | null }[],
    seed: number,
  ): Promise<Point> {
    return this.helper.call("suggest", { space, history, seed });
  }

  close(): Promise<void> {
    return this.helper.close();
  }
}
