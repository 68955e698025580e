import { setImmediate } from "node:timers/promises";
import { Outcome } from "../core/environment.js";
import type { Step } from "../core/environment.js";
import { InputError, NonFiniteError } from "../core/errors.js";
import type { ObservedRange } from "../core/policy.js";
import { deriveSeed, Random } from "../core/random.js";
import { restoreArrays } from "../core/saved.js";
import type { LiveArrays, LoadArray, SavedArrays } from "../core/saved.js";
import type { Engine, Session } from "../graph/engine.js";
import { sizeOf } from "../graph/graph.js";
import type { Program } from "../graph/graph.js";
import type { Variable } from "../graph/state.js";
import { trace } from "../graph/trace.js";
import type { PolicyNetwork } from "../policy/network.js";
import { agentMaker, type AlgorithmName } from "./algorithms.js";
import { NStepWindows } from "./n-step.js";
import { Normalizer } from "./normalizer.js";
import { Priorities } from "./priorities.js";
import { actingSteps, checkBounded, metricPrefix, policyStep, rowsFromReplay, trainingSteps } from "./program.js";
import type { Parts } from "./program.js";
import { Replay } from "./replay.js";
import { ReturnScale } from "./return-scale.js";
import { stepsVariable } from "./schedule.js";
import type { LearnerSettings } from "./settings.js";

export function initialValues(variable: Variable, seed: number): Float32Array {
  const { name, shape, initial } = variable.startsAs ?? variable;
  const random = new Random(deriveSeed(seed, "initial", name));
  return Float32Array.from({ length: sizeOf(shape) }, () => initial?.(random) ?? 0);
}

/** Unbroken steps that a person or a script took. */
export interface Demonstration {
  /** [steps + 1, observation size] */
  readonly observations: Float32Array;
  /** [steps, action size], in -1..1. */
  readonly actions: Float32Array;
  readonly rewards: Float32Array;
  /** Whether the last step ended the task itself, as against being merely the last that was shown. */
  readonly terminated: boolean;
}

const [wander, explore] = [["wander"], ["explore"]];
const clonesPerRun = 100;
/** These have a row for each copy, and nothing learned in them. */
const perCopyVariables = ["observations", "actions", "commands", "explorationNoise"];

export interface LearnerOptions {
  /** SAC by default. The settings must be this algorithm's. */
  readonly algorithm?: AlgorithmName;
  /** The most demonstrated steps that it will keep. */
  readonly demonstrationCapacity?: number | undefined;
}

/** An agent with its replay and statistics, running on an engine. It knows nothing of episodes or files. */
export class Learner {
  readonly settings: LearnerSettings;
  readonly #parts: Parts;
  /** All but the replays' tables, which save themselves. */
  readonly #variables: readonly Variable[];
  readonly #seen: Normalizer;
  readonly #windows: NStepWindows;
  readonly #updates = new Float64Array(1);
  /** Absent if no graph asks how far the run has come. */
  readonly #steps: Float32Array | undefined;
  readonly #arrays: LiveArrays;

  static async start(
    spec: Parts["spec"],
    settings: LearnerSettings,
    engine: Engine,
    seed: number,
    { algorithm = "sac", demonstrationCapacity }: LearnerOptions = {},
  ): Promise<Learner> {
    checkBounded(spec);
    const { observation, action, copies } = spec;
    const sizes = { observation: observation.names.length, action: action.names.length, choices: action.choices };
    const agent = (await agentMaker(algorithm))(sizes, settings, copies);
    if (agent.rollout && demonstrationCapacity)
      throw new InputError(`${algorithm} learns only from its own steps, so it cannot take demonstrations.`);
    const seen = new Normalizer(sizes.observation);
    const replay = new Replay(sizes, agent.rollout?.rows ?? settings.replayCapacity);
    const demonstrations = demonstrationCapacity
      ? new Replay(sizes, demonstrationCapacity, "demonstrations")
      : undefined;
    const ownRows = rowsFromReplay(settings.batchSize, demonstrations);
    const parts: Parts = {
      spec,
      settings,
      agent,
      replay,
      demonstrations,
      normalizer: settings.normalizeObservations ? seen : undefined,
      returnScale: settings.normalizeRewards ? new ReturnScale(copies, settings.discount) : undefined,
      priorities: settings.priorities && new Priorities(replay.capacity, ownRows, settings.priorities),
    };
    const program = trace(trainingSteps(parts));
    const session = await engine(program, seed);
    const variables = program.declared.filter((variable) => ![replay.table, demonstrations?.table].includes(variable));
    for (const variable of variables) session.write(variable.name, initialValues(variable, seed));
    return new Learner(session, seed, { parts, variables, seen });
  }

  private constructor(
    readonly session: Session,
    readonly seed: number,
    { parts, variables, seen }: { parts: Parts; variables: readonly Variable[]; seen: Normalizer },
  ) {
    this.settings = parts.settings;
    this.#parts = parts;
    this.#variables = variables;
    this.#seen = seen;
    this.#steps = variables.includes(stepsVariable) ? new Float32Array(1) : undefined;
    const { nStep: steps = 1, discount, dropTerminalPenalty } = parts.settings;
    const options = { copies: parts.spec.copies, steps, discount, dropTerminalPenalty };
    this.#windows = new NStepWindows(parts.replay.sizes, options, this.store);
    const statistics = { ...parts.returnScale?.arrays, ...parts.priorities?.arrays };
    this.#arrays = { updates: this.#updates, ...this.#windows.arrays, ...statistics };
  }

  get updates(): number {
    return this.#updates[0];
  }

  get isOnPolicy(): boolean {
    return this.#parts.agent.rollout !== undefined;
  }

  /** Whether every kind of update has run, so that `metrics` means something. */
  get hasMetrics(): boolean {
    return this.updates >= (this.settings.policyDelay ?? 1);
  }

  /** Whether the step after `steps` is part of a random warm-up. A cloned policy has better ideas than that. */
  actsAtRandom(steps: number): boolean {
    return steps < (this.settings.randomSteps ?? 0) && !this.settings.cloningUpdates;
  }

  /** Takes rows of observations into the running statistics. `act` does so itself. */
  observe(observations: Float32Array): void {
    this.#seen.add(observations);
    this.#parts.normalizer?.publish(this.session);
  }

  /** Chooses each copy's action, in -1..1 and as a command in the environment's units. `steps` have been taken so far. */
  async act(observations: Float32Array, steps: number, actions: Float32Array, commands: Float32Array): Promise<void> {
    const { session } = this;
    this.observe(observations);
    session.write("observations", observations);
    this.#publishSteps(steps);
    await session.run(this.actsAtRandom(steps) ? wander : explore, steps);
    const reading = Promise.all([session.read("actions"), session.read("commands")]);
    // This step's updates come next in any case. Queued now, they keep a GPU busy while the actions travel back.
    if (session.queuesRuns && !this.#parts.priorities) void this.learn(steps + this.#parts.spec.copies);
    const chosen = await reading;
    actions.set(chosen[0]);
    commands.set(chosen[1]);
    this.#checkFinite("an action", actions);
  }

  remember(observations: Float32Array, actions: Float32Array, step: Step): void {
    this.#windows.add(observations, actions, step);
    this.#parts.returnScale?.add(this.session, step);
  }

  /** Adds a finished row, laid out as `rowWidth` says. */
  readonly store = (row: Float32Array): void => {
    const place = this.#parts.replay.add(this.session, row);
    this.#parts.priorities?.add(place);
  };

  demonstrate({ observations, actions, rewards, terminated }: Demonstration): void {
    const { demonstrations } = this.#parts;
    if (!demonstrations) throw new Error("This learner was started with no room for demonstrations");
    const { observation, action } = demonstrations.sizes;
    const options = { ...this.#windows.options, copies: 1 };
    const windows = new NStepWindows(
      demonstrations.sizes,
      options,
      (row) => void demonstrations.add(this.session, row),
    );
    const ending = terminated ? Outcome.terminated : Outcome.truncated;
    for (let step = 0; step < rewards.length; step++) {
      const result = {
        observations: observations.subarray((step + 1) * observation),
        rewards: rewards.subarray(step),
        outcomes: Uint8Array.of(step + 1 < rewards.length ? Outcome.running : ending),
        successes: null,
      };
      windows.add(observations.subarray(step * observation), actions.subarray(step * action), result);
      this.#parts.returnScale?.add(this.session, result, true);
    }
    this.observe(observations);
  }

  /** Behaviour cloning: makes all the `cloningUpdates`. */
  async clone(signal?: AbortSignal): Promise<void> {
    const { cloningUpdates = 0 } = this.settings;
    for (let done = 0; done < cloningUpdates; done += clonesPerRun) {
      await this.session.run(Array<string>(Math.min(clonesPerRun, cloningUpdates - done)).fill("clone"), done);
      await setImmediate(undefined, { signal });
    }
  }

  /** Makes whatever updates are still owed by the time that `steps` steps have been taken. */
  learn(steps: number): Promise<void> | void {
    const { randomSteps = 0, updatesPerStep = 0 } = this.settings;
    const { agent, replay, priorities } = this.#parts;
    const due = agent.rollout
      ? Math.floor(replay.added / agent.rollout.rows) * agent.rollout.updates
      : Math.floor((steps - randomSteps) * updatesPerStep);
    const first = this.updates;
    if (due <= first || replay.count === 0) return undefined;
    const graphs = Array.from({ length: due - first }, (_, index) => agent.updateAfter(first + index));
    this.#updates[0] = due;
    this.#publishSteps(steps);
    return priorities ? this.#runByPriority(priorities, graphs, first, steps) : this.session.run(graphs, first);
  }

  /** One at a time, since each update's errors decide the next one's rows. */
  async #runByPriority(priorities: Priorities, graphs: readonly string[], first: number, steps: number): Promise<void> {
    for (const [index, graph] of graphs.entries()) {
      priorities.choose(this.session, new Random(deriveSeed(this.seed, "priorities", first + index)), steps);
      await this.session.run([graph], first + index);
      await priorities.revise(this.session);
    }
  }

  #publishSteps(steps: number): void {
    if (this.#steps) this.session.write(stepsVariable.name, this.#steps.fill(steps));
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
  async policy(): Promise<{ network: PolicyNetwork; examples: Float32Array[]; range: ObservedRange | undefined }> {
    const { graphs, declared } = trace({ policy: policyStep(this.#parts) });
    const weights = await this.#weightsAmong(declared);
    const random = new Random(0);
    const examples = Array.from({ length: 8 }, () =>
      Float32Array.from(this.#seen.mean, (mean, index) => random.normal(mean, this.#seen.deviation(index))),
    );
    return { network: { action: graphs.get("policy")!.get("action")!, weights }, examples, range: this.#seen.range };
  }

  /** What an `Explorer` is made from, and a way to fetch its newest weights. */
  explorer(): { program: Program; weights: () => Promise<Map<string, Float32Array>> } {
    const { declared, ...program } = trace(actingSteps({ ...this.#parts, spec: { ...this.#parts.spec, copies: 1 } }));
    return { program, weights: () => this.#weightsAmong(declared) };
  }

  async *save(): SavedArrays {
    yield* Object.entries({ ...this.#arrays, ...this.#seen.arrays });
    for (const { name } of this.#variables) yield [name, this.#checkFinite(name, await this.session.read(name))];
    for (const replay of this.#replays) yield* replay.save(this.session);
  }

  restore(load: LoadArray): void {
    restoreArrays(this.#arrays, load);
    this.#seen.restore(load);
    for (const { name } of this.#variables) this.session.write(name, new Float32Array(load(name)));
    for (const replay of this.#replays) replay.restore(this.session, load);
  }

  /** Takes what another run has learned (networks, optimisers, statistics), but not its experience or its counts. */
  adopt(load: LoadArray): void {
    this.#seen.restore(load);
    restoreArrays(this.#parts.returnScale?.learned ?? {}, load);
    const isLearned = (name: string): boolean =>
      !perCopyVariables.includes(name) &&
      !name.endsWith(".count") &&
      ![metricPrefix, "input."].some((prefix) => name.startsWith(prefix));
    for (const { name, shape } of this.#variables.filter(({ name }) => isLearned(name))) {
      const values = new Float32Array(sizeOf(shape));
      restoreArrays({ [name]: values }, load);
      this.session.write(name, values);
    }
  }

  get #replays(): Replay[] {
    return [this.#parts.replay, this.#parts.demonstrations].filter((replay) => replay !== undefined);
  }

  async #weightsAmong(used: readonly Variable[]): Promise<Map<string, Float32Array>> {
    const weights = new Map<string, Float32Array>();
    for (const { name } of this.#variables) {
      if (perCopyVariables.includes(name) || !used.some((variable) => variable.name === name)) continue;
      weights.set(name, this.#checkFinite(name, await this.session.read(name)).slice());
    }
    return weights;
  }

  #checkFinite(what: string, values: Float32Array): Float32Array {
    for (let index = 0; index < values.length; index++) {
      if (Number.isFinite(values[index])) continue;
      throw new NonFiniteError(
        `Learning diverged: ${what} is not finite after ${this.updates} updates. ` +
          "Try a lower learningRate, or smaller rewards.",
      );
    }
    return values;
  }
}
