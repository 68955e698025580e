import { InputError, ReinsError } from "../../src/core/errors.js";
import { PythonProcess } from "./process.js";

interface Answer {
  readonly id: number;
  readonly result?: unknown;
  readonly failure?: string;
  readonly badInput?: boolean;
}

/** A Python process whose functions are called in lines of JSON, several at a time. See reins_sidecar/helper.py. */
export class PythonHelper extends PythonProcess {
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  #calls = 0;

  constructor(...parameters: ConstructorParameters<typeof PythonProcess>) {
    super(...parameters);
    this.onLine((line) => {
      const answer = JSON.parse(line) as Answer;
      this.#waiting.get(answer.id)?.(answer);
    });
  }

  async call<Result>(name: string, parameters: object): Promise<Result> {
    const id = this.#calls++;
    const keepNodeAlive = setInterval(() => {}, 60_000);
    try {
      this.writeLine(JSON.stringify({ id, name, parameters }));
      const answer = await Promise.race([new Promise<Answer>((resolve) => this.#waiting.set(id, resolve)), this.ended]);
      if (answer instanceof Error) throw answer;
      if (answer.failure !== undefined) throw new (answer.badInput ? InputError : ReinsError)(answer.failure);
      return answer.result as Result;
    } finally {
      clearInterval(keepNodeAlive);
      this.#waiting.delete(id);
    }
  }

  async close(): Promise<void> {
    this.writeLine("");
    await this.stop();
  }
}
