// The other end of engine-trial.ts.
import { messageOf } from "../core/errors.js";
import { sizeOf } from "../graph/graph.js";
import { engineOf } from "./engine-candidates.js";
import type { TrialAnswer, TrialRequest } from "./engine-trial.js";

const trialMs = 400;

/** Each run is followed by a read, as a step of training is. The median leaves out a GPU's slow start from idle. */
async function measure({ candidate, program }: TrialRequest): Promise<TrialAnswer> {
  const session = await (await engineOf(candidate))(program, 0);
  // Zeros take as long as any other numbers, but a count of rows must not be one of them.
  for (const [name, shape] of program.variables) if (sizeOf(shape) === 1) session.write(name, Float32Array.of(1));
  const [[graph, written]] = program.graphs;
  const [variable] = written.keys();
  const runMs = async (): Promise<number> => {
    const startMs = performance.now();
    await session.run([graph], 0);
    await session.read(variable, 0, 1);
    return performance.now() - startMs;
  };
  await runMs();
  const times: number[] = [];
  for (const endMs = performance.now() + trialMs; performance.now() < endMs;) times.push(await runMs());
  return { updateMs: times.sort((a, b) => a - b)[times.length >> 1] };
}

process.on("disconnect", () => process.exit());
process.on("message", (request: TrialRequest) => {
  void measure(request)
    .catch((error: unknown) => ({ failure: messageOf(error) }))
    .then((answer) => process.send!(answer));
});
