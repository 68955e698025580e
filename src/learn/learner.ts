import type { Step } from "../core/environment.js";
import { NonFiniteError } from "../core/errors.js";
import { deriveSeed, Random } from "../core/random.js";
import { restoreArrays } from "../core/saved.js";
import type { LiveArrays, LoadArray, SavedArrays } from "../core/saved.js";
import type { Engine, Session } from "../graph/engine.js";
import { sizeOf } from "../graph/graph.js";
import type { Variable } from "../graph/state.js";
import { trace } from "../graph/trace.js";
import type { PolicyNetwork } from "../policy/network.js";
import { NStepWindows } from "./n-step.js";
import { Normalizer } from "./normalizer.js";
import { checkBounded, metricPrefix, policyStep, trainingSteps } from "./program.js";
import type { Parts } from "./program.js";
import { Replay } from "./replay.js";
import { sac } from "./sac.js";
import type { SacSettings } from "./settings.js";

export function initialValues(variable: Variable, seed: number): Float32Array {
  const { name, shape, initial } = variable.startsAs ?? variable;
  const random = new Random(deriveSeed(seed, "initial", name));
  return Float32Array.from({ length: sizeOf(shape) }, () => initial?.(random) ?? 0);
}

const [wander, explore] = [["wander"], ["explore"]];

/** An agent with its replay and statistics, running on an engine. It knows nothing of episodes or files. */
export class Learner {
  readonly #parts: Parts;
  /** All but the replay table, which saves itself. */
  readonly #variables: readonly Variable[];
  readonly #seen: Normalizer;
  readonly #windows: NStepWindows;
  readonly #updates = new Float64Array(1);
  readonly #arrays: LiveArrays;

  static async start(spec: Parts["spec"], settings: SacSettings, engine: Engine, seed: number): Promise<Learner> {
    checkBounded(spec);
    const sizes = { observation: spec.observation.names.length, action: spec.action.names.length };
    const seen = new Normalizer(sizes.observation);
    const parts: Parts = {
      spec,
      agent: sac(sizes, settings),
      replay: new Replay(sizes, settings.replayCapacity),
      normalizer: settings.normalizeObservations ? seen : undefined,
      batchSize: settings.batchSize,
    };
    const program = trace(trainingSteps(parts));
    const session = await engine(program, seed);
    const variables = program.declared.filter((variable) => variable !== parts.replay.table);
    for (const variable of variables) session.write(variable.name, initialValues(variable, seed));
    return new Learner(session, settings, { parts, variables, seen });
  }

  private constructor(
    readonly session: Session,
    readonly settings: SacSettings,
    { parts, variables, seen }: { parts: Parts; variables: readonly Variable[]; seen: Normalizer },
  ) {
    this.#parts = parts;
    this.#variables = variables;
    this.#seen = seen;
    const options = { copies: parts.spec.copies, steps: settings.nStep, discount: settings.discount };
    this.#windows = new NStepWindows(parts.replay.sizes, options, (row) => parts.replay.add(session, row));
    this.#arrays = { updates: this.#updates, ...seen.arrays, ...this.#windows.arrays };
  }

  get updates(): number {
    return this.#updates[0];
  }

  /** Chooses each copy's action, in -1..1 and as a command in the environment's units. `steps` have been taken so far. */
  async act(observations: Float32Array, steps: number, actions: Float32Array, commands: Float32Array): Promise<void> {
    const { session } = this;
    this.#seen.add(observations);
    this.#parts.normalizer?.publish(session);
    session.write("observations", observations);
    await session.run(steps < this.settings.randomSteps ? wander : explore, steps);
    const reading = Promise.all([session.read("actions"), session.read("commands")]);
    // This step's updates come next in any case. Queued now, they keep a GPU busy while the actions travel back.
    if (session.queuesRuns) void this.learn(steps + this.#parts.spec.copies);
    const chosen = await reading;
    actions.set(chosen[0]);
    commands.set(chosen[1]);
    this.#checkFinite("an action", actions);
  }

  remember(observations: Float32Array, actions: Float32Array, step: Step): void {
    this.#windows.add(observations, actions, step);
  }

  /** Makes whatever updates are still owed by the time that `steps` steps have been taken. */
  learn(steps: number): Promise<void> | void {
    const { randomSteps, updatesPerStep } = this.settings;
    const first = this.updates;
    const owed = Math.floor((steps - randomSteps) * updatesPerStep) - first;
    if (owed <= 0 || this.#parts.replay.count === 0) return undefined;
    const graphs = Array.from({ length: owed }, (_, index) => this.#parts.agent.updateAfter(first + index));
    this.#updates[0] += owed;
    return this.session.run(graphs, first);
  }

  /** The latest update's losses and the like. Throws if any has ever been infinite or NaN. */
  async metrics(): Promise<Record<string, number>> {
    const names = this.#variables.map(({ name }) => name).filter((name) => name.startsWith(metricPrefix));
    const values = await Promise.all(names.map((name) => this.session.read(name)));
    return Object.fromEntries(
      names.map((name, index) => {
        const metric = name.slice(metricPrefix.length);
        return [metric, this.#checkFinite(metric, values[index])[0]];
      }),
    );
  }

  /** The deterministic policy as it now stands, with observations like those seen so far to check it on. */
  async policy(): Promise<{ network: PolicyNetwork; examples: Float32Array[] }> {
    const { graphs, declared } = trace({ policy: policyStep(this.#parts) });
    const weights = new Map<string, Float32Array>();
    for (const { name } of declared.filter((used) => this.#variables.some((own) => own.name === used.name))) {
      weights.set(name, this.#checkFinite(name, await this.session.read(name)).slice());
    }
    const random = new Random(0);
    const examples = Array.from({ length: 8 }, () =>
      Float32Array.from(this.#seen.mean, (mean, index) => random.normal(mean, this.#seen.deviation(index))),
    );
    return { network: { action: graphs.get("policy")!.get("action")!, weights }, examples };
  }

  async *save(): SavedArrays {
    yield* Object.entries(this.#arrays);
    for (const { name } of this.#variables) yield [name, this.#checkFinite(name, await this.session.read(name))];
    yield* this.#parts.replay.save(this.session);
  }

  restore(load: LoadArray): void {
    restoreArrays(this.#arrays, load);
    for (const { name } of this.#variables) this.session.write(name, new Float32Array(load(name)));
    this.#parts.replay.restore(this.session, load);
  }

  #checkFinite(what: string, values: Float32Array): Float32Array {
    for (let index = 0; index < values.length; index++) {
      if (Number.isFinite(values[index])) continue;
      throw new NonFiniteError(
        `Learning diverged: ${what} is not finite after ${this.updates} updates. ` +
          "Try a lower sac.learningRate, or smaller rewards.",
      );
    }
    return values;
  }
}
