import type { Quantity } from "../core/driver.js";
import { Outcome } from "../core/environment.js";
import { ReinsError } from "../core/errors.js";
import type { SimulatedEnvironment } from "../robot/simulation/environment.js";
import { createTick, type RecordingSetup } from "../store/recording/episode.js";
import { RecordingWriter } from "../store/recording/folder.js";
import { openRobotEnvironment, type RobotEnvironmentOptions, type RobotSource } from "./robot-environment.js";

/** From a task's observation, by name, to its actions. */
export type Script = (observation: Readonly<Record<string, number>>) => readonly number[];

export interface ScriptedOptions extends Omit<RobotEnvironmentOptions, "copies"> {
  /** The recording's folder. Episodes already there are kept. */
  readonly out: string;
  readonly episodes: number;
  /** Attempt i is reset with `seed + i`. */
  readonly seed: number;
  /** What the robot is to do, in words. */
  readonly task: string;
}

const measures = ["position", "velocity", "effort", "load"] as const satisfies Quantity[];
const mostAttemptsPerEpisode = 10;

/** Records a script doing a task in simulation, as fast as that runs. Attempts that fail are not kept. */
export async function recordScripted(
  source: RobotSource,
  script: Script,
  options: ScriptedOptions,
): Promise<{ attempts: number; ticks: number }> {
  const environment = await openRobotEnvironment(source, { ...options, copies: 1 });
  try {
    const { signals } = environment.task.needs;
    const setup: RecordingSetup = {
      robot: source.robot,
      source: "script",
      measures,
      signals: Object.fromEntries(signals.map(({ name, size }) => [name, size])),
      cameras: [],
    };
    const recording = new RecordingWriter(options.out, setup, { durable: false });
    let [attempts, kept, ticks] = [0, 0, 0];
    while (kept < options.episodes) {
      if (attempts >= mostAttemptsPerEpisode * (kept + 1)) {
        throw new ReinsError(`The script succeeded in only ${kept} of ${attempts} attempts.`);
      }
      const recorded = await attempt(environment, script, options.seed + attempts++, { recording, setup, ...options });
      kept += Number(recorded > 0);
      ticks += recorded;
    }
    return { attempts, ticks };
  } finally {
    await environment.close();
  }
}

/** Returns how many ticks it kept. */
async function attempt(
  environment: SimulatedEnvironment,
  script: Script,
  seed: number,
  { recording, setup, task }: { recording: RecordingWriter; setup: RecordingSetup; task: string },
): Promise<number> {
  const [episode] = environment.episodes;
  const { state, requested, engaged } = episode.inspection;
  const { names } = environment.spec.observation;
  const tick = createTick(setup);
  await environment.reset([seed]);
  const writer = recording.startEpisode({ task, startedAtMs: Date.now() });
  const observe = (): void => {
    tick.seconds = writer.ticks / setup.robot.rate;
    for (const quantity of measures) tick[quantity].set(episode.measured[quantity]);
    for (const [name, values] of Object.entries(tick.signals)) values.set(state.signal(name)!);
  };

  // As on a robot, a recording begins with the gate holding the pose at which it armed.
  observe();
  tick.applied.set(state.command);
  writer.addTick(tick);
  tick.commander = "script";
  let outcome: number = Outcome.running;
  while (outcome === Outcome.running) {
    observe();
    const action = script(Object.fromEntries(names.map((name, at) => [name, episode.observation[at]])));
    [outcome] = (await environment.step(Float32Array.from(action))).outcomes;
    tick.requested.set(requested);
    tick.applied.set(state.command);
    tick.engaged.set(engaged);
    writer.addTick(tick);
  }
  observe();
  const judged = environment.task.succeeded !== null;
  writer.finish(judged ? "success" : "unmarked", tick);
  if (judged ? episode.succeeded : outcome !== Outcome.faulted) return writer.ticks;
  writer.discard();
  return 0;
}
