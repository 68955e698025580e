import { trace } from "../../dist/src/graph/trace.js";
import { initialValues } from "../../dist/src/learn/learner.js";
import { trainingSteps } from "../../dist/src/learn/program.js";
import { Replay } from "../../dist/src/learn/replay.js";
import { agent } from "../../dist/src/learn/sac.js";
import { sacSettingsSchema } from "../../dist/src/learn/settings.js";

const replayRows = 100_000;

function unitBox(size) {
  return {
    names: Array(size).fill(""),
    units: Array(size).fill(""),
    low: Array(size).fill(-1),
    high: Array(size).fill(1),
  };
}

/** A program whose one graph, "all", is a plain SAC update. `fill(write)` gives it weights and a replay of noise. */
export function plainUpdate({ observations, actions, hidden, batch }) {
  const sizes = { observation: observations, action: actions };
  const spec = { copies: 1, observation: unitBox(observations), action: unitBox(actions) };
  const replay = new Replay(sizes, replayRows);
  const settings = sacSettingsSchema.parse({ hidden, batchSize: batch });
  const { all } = trainingSteps({ spec, settings, agent: agent(sizes, settings), replay });
  const program = trace({ all });
  function fill(write) {
    for (const variable of program.declared) {
      const initial = variable === replay.table ? (random) => random.uniform(-1, 1) : variable.initial;
      write(variable.name, initialValues({ ...variable, initial }, 0));
    }
    write("replay.count", Float32Array.of(replayRows));
  }
  return { program, fill };
}
