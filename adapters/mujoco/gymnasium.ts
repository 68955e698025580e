import { resolve } from "node:path";
import {
  Outcome,
  type Environment,
  type EnvironmentSpec,
  type Frame,
  type Goals,
  type Step,
} from "../../src/core/environment.js";
import { InputError, ReinsError } from "../../src/core/errors.js";
import type { Reporter } from "../../src/core/reporter.js";
import { bytesOf } from "../../src/core/saved.js";
import { plainSpace } from "../../src/core/spaces.js";
import { SidecarPool, type Call, type SidecarOptions } from "./pool.js";
import { savedEpisodes, versionsOf } from "./protocol.js";
import { holds, type Share } from "./shares.js";

export interface GymnasiumSource {
  readonly kind: "gymnasium";
  /** A registered id, `module:Id-v0` or `module:EnvClass`. */
  readonly id: string;
  /** Keyword arguments for the environment. */
  readonly options: Readonly<Record<string, unknown>>;
  /** How many of the environment's own steps each action is held for. */
  readonly actionRepeat?: number | undefined;
}

export interface GymnasiumOptions extends SidecarOptions {
  /** Searched for the user's module before the working folder, such as the experiment file's folder. */
  readonly moduleFolder?: string | undefined;
}

/** Few enough that a slow environment replays them within one call's deadline. */
const replayedStepsPerCall = 16;

export async function openGymnasium(source: GymnasiumSource, options: GymnasiumOptions): Promise<Environment> {
  const { copies, moduleFolder = ".", report = (line) => process.emitWarning(line) } = options;
  const moduleFolders = [...new Set([resolve(moduleFolder), process.cwd()])];
  const optionsJson = JSON.stringify(source.options ?? {});
  const { id, actionRepeat } = source;
  const request = { openGymnasium: { id, optionsJson, copies, moduleFolders, actionRepeat } };
  const { sidecar, reply } = await SidecarPool.open(request, { ...options, venv: venvFor(source.id) });
  const { observation, action, periodSeconds, versions, goals } = reply.environment;
  const spec = {
    name: source.id,
    source,
    copies,
    observation: plainSpace(observation),
    action: plainSpace(action),
    periodSeconds: periodSeconds || null,
    versions: versionsOf(versions),
  };
  return new GymnasiumEnvironment(spec, sidecar, report, goals ? judgedBy(sidecar, goals) : undefined);
}

function venvFor(id: string): SidecarOptions["venv"] {
  if (/^(BipedalWalker|LunarLander)/.test(id)) return "box2d";
  return id.startsWith("gymnasium_robotics:") ? "robotics" : "simulation";
}

function judgedBy(sidecar: SidecarPool, { size, achievedAt, desiredAt }: Omit<Goals, "judge">): Goals {
  const judge: Goals["judge"] = async (achieved, desired) => {
    const { transition } = await sidecar.call({ judge: { achieved: bytesOf(achieved), desired: bytesOf(desired) } });
    const rewards = new Float32Array(Uint8Array.from(transition.rewards).buffer);
    if (!allFinite(rewards)) throw new ReinsError("The environment's compute_reward gave a non-finite reward.");
    return { rewards, outcomes: transition.outcomes };
  };
  return { size, achievedAt, desiredAt, judge };
}

/** A copy's seed and completed steps, which are enough to bring any deterministic environment back to its state. */
class Episode {
  running = true;
  #actions: Uint8Array;
  #length: number;

  constructor(
    readonly seed: number,
    actions: Uint8Array = new Uint8Array(),
  ) {
    this.#actions = actions;
    this.#length = actions.length;
  }

  get actions(): Uint8Array {
    return this.#actions.subarray(0, this.#length);
  }

  append(source: Uint8Array, start: number, end: number): void {
    if (this.#length + end - start > this.#actions.length) {
      const larger = new Uint8Array(2 * (this.#length + end - start));
      larger.set(this.actions);
      this.#actions = larger;
    }
    for (let index = start; index < end; index++) this.#actions[this.#length++] = source[index];
  }
}

/** Keeps on this side all that `save` needs, so a checkpoint can be written even after the sidecar has died. */
class GymnasiumEnvironment implements Environment {
  readonly #sidecar: SidecarPool;
  readonly #report: Reporter;
  readonly #actionBytes: number;
  readonly #actions: Float32Array;
  readonly #step: { -readonly [Key in keyof Step]: Step[Key] };
  /** Views of the arrays above, made once. */
  readonly #packed: Record<"actions" | "observations" | "rewards", Uint8Array>;
  #episodes: (Episode | null)[];
  #lastObservations: Uint8Array;
  /** Set while a step is in flight, and after one has failed part way through the copies. */
  #unsettled = false;
  /** Copies whose episode could not be repeated, after a restore or the loss of a sidecar. */
  readonly #lost = new Set<number>();

  constructor(
    readonly spec: EnvironmentSpec,
    sidecar: SidecarPool,
    report: Reporter,
    readonly goals: Goals | undefined,
  ) {
    this.#sidecar = sidecar;
    sidecar.revive = (share, call) => this.#revive(share, call);
    this.#report = report;
    this.#actionBytes = spec.action.names.length * Float32Array.BYTES_PER_ELEMENT;
    this.#actions = new Float32Array(spec.copies * spec.action.names.length);
    const observations = new Float32Array(spec.copies * spec.observation.names.length);
    const rewards = new Float32Array(spec.copies);
    this.#step = { observations, rewards, outcomes: new Uint8Array(spec.copies), successes: null };
    this.#packed = { actions: bytesOf(this.#actions), observations: bytesOf(observations), rewards: bytesOf(rewards) };
    this.#episodes = Array.from({ length: spec.copies }, () => null);
    this.#lastObservations = new Uint8Array(observations.byteLength);
  }

  async reset(seeds: readonly (number | null)[]): Promise<Float32Array> {
    if (seeds.length !== this.spec.copies || seeds.some((seed) => seed !== null && seed !== seed >>> 0)) {
      throw new RangeError(`Expected ${this.spec.copies} unsigned 32-bit seeds or nulls, but found [${seeds.join()}].`);
    }
    const copies = [...seeds.keys()].filter((copy) => seeds[copy] !== null);
    const { transition } = await this.#sidecar.call({
      reset: { copies, seeds: seeds.filter((seed) => seed !== null) },
    });
    for (const copy of copies) this.#lost.delete(copy);
    this.#accept(transition.observations);
    this.#episodes = seeds.map((seed, copy) => (seed === null ? this.#episodes[copy] : new Episode(seed)));
    if (copies.length === seeds.length) this.#unsettled = false;
    return this.#step.observations;
  }

  async step(actions: Float32Array): Promise<Step> {
    this.#checkStep(actions);
    this.#actions.set(actions);
    this.#unsettled = true;
    const { transition } = await this.#sidecar.call({ step: this.#packed.actions });
    const step = this.#step;
    this.#packed.rewards.set(transition.rewards);
    if (!allFinite(step.rewards)) throw new ReinsError(`${this.spec.name} gave a non-finite reward.`);
    this.#accept(transition.observations);
    step.outcomes.set(transition.outcomes);
    if (transition.successes.length > 0)
      (step.successes ??= new Uint8Array(this.spec.copies)).set(transition.successes);
    else step.successes?.fill(0);
    for (const copy of this.#lost) {
      step.outcomes[copy] = Outcome.lost;
      step.rewards[copy] = 0;
      step.successes?.fill(0, copy, copy + 1);
    }
    for (let copy = 0; copy < this.spec.copies; copy++) {
      const episode = this.#episodes[copy]!;
      episode.append(this.#packed.actions, copy * this.#actionBytes, (copy + 1) * this.#actionBytes);
      episode.running = step.outcomes[copy] === Outcome.running;
    }
    this.#unsettled = false;
    return step;
  }

  async save(): Promise<Uint8Array> {
    const episodes = this.#episodes.map((episode) => ({
      begun: episode !== null,
      running: episode?.running ?? false,
      seed: episode?.seed ?? 0,
      actions: episode?.actions ?? new Uint8Array(),
    }));
    return savedEpisodes.encode({ id: this.spec.name, episodes, observations: this.#lastObservations });
  }

  async restore(bytes: Uint8Array): Promise<void> {
    const { name, copies } = this.spec;
    const { id, episodes, observations } = savedEpisodes.decode(bytes);
    if (id !== name || episodes.length !== copies || observations.length !== this.#lastObservations.length) {
      throw new InputError(
        `The saved state (${episodes.length} × ${id}) does not fit this simulator (${copies} × ${name}).`,
      );
    }
    await this.reset(episodes.map(({ begun, seed }) => (begun ? seed : null)));
    const strayed: number[] = [];
    for (const [copy, { begun, running, seed, actions }] of episodes.entries()) {
      for (const replay of this.#replays(copy, { running, actions })) {
        this.#accept((await this.#sidecar.call({ replay })).transition.observations);
      }
      this.#episodes[copy] = begun ? Object.assign(new Episode(seed, Uint8Array.from(actions)), { running }) : null;
      if (begun && !this.#isLastSeen(copy, this.#row(observations, copy))) strayed.push(copy);
    }
    this.#unsettled = false;
    if (strayed.length === 0) return;
    // The caller has acted on what was saved, so a step from anywhere else would be a false transition.
    for (const copy of strayed) this.#lost.add(copy);
    this.#lastObservations = observations;
    this.#report(
      `${name} is not deterministic, or it or its simulator has changed: the saved seed and actions led to a ` +
        "different observation. Those episodes start again, so results will differ from an unbroken run's.",
    );
  }

  render(copy: number): Promise<Frame> {
    return this.#sidecar.render(copy);
  }

  close(): Promise<void> {
    return this.#sidecar.close();
  }

  /** Repeats a share's episodes in its new sidecar. */
  async #revive(share: Share, call: Call): Promise<void> {
    for (const [copy, episode] of this.#episodes.entries()) {
      if (!episode || !holds(share, copy)) continue;
      let reply = await call({ reset: { copies: [copy], seeds: [episode.seed] } });
      for (const replay of this.#replays(copy, episode)) reply = await call({ replay });
      if (!this.#isLastSeen(copy, this.#row(reply.transition.observations, copy - share.first))) this.#lost.add(copy);
    }
  }

  *#replays(copy: number, { running, actions }: Pick<Episode, "running" | "actions">) {
    const callBytes = replayedStepsPerCall * this.#actionBytes;
    for (let start = 0; start < actions.length; start += callBytes) {
      const ends = !running && start + callBytes >= actions.length;
      yield { copy, actions: actions.subarray(start, start + callBytes), ends };
    }
  }

  #row(observations: Uint8Array, index: number): Uint8Array {
    const rowBytes = this.#lastObservations.length / this.spec.copies;
    return observations.subarray(index * rowBytes, (index + 1) * rowBytes);
  }

  #isLastSeen(copy: number, row: Uint8Array): boolean {
    return Buffer.compare(row, this.#row(this.#lastObservations, copy)) === 0;
  }

  #checkStep(actions: Float32Array): void {
    if (actions.length !== this.#actions.length) {
      throw new RangeError(`Expected ${this.#actions.length} action values, but found ${actions.length}.`);
    }
    if (!allFinite(actions)) throw new ReinsError(`An action for ${this.spec.name} is non-finite.`);
    const { choices, low, high } = this.spec.action;
    const stray = choices
      ? actions.find((action) => !Number.isInteger(action) || action < low[0] || action > high[0])
      : undefined;
    if (stray !== undefined)
      throw new InputError(`${this.spec.name} takes a whole number from ${low[0]} to ${high[0]}, not ${stray}.`);
    if (this.#unsettled)
      throw new ReinsError("The last step failed or has not finished. Reset every copy, or restore.");
    for (let copy = 0; copy < this.spec.copies; copy++) {
      if (!this.#episodes[copy]?.running) throw new ReinsError(`Copy ${copy} has no episode running. Reset it first.`);
    }
  }

  #accept(observations: Uint8Array): void {
    for (const copy of this.#lost) this.#row(observations, copy).set(this.#row(this.#lastObservations, copy));
    this.#packed.observations.set(observations);
    if (!allFinite(this.#step.observations)) throw new ReinsError(`${this.spec.name} gave a non-finite observation.`);
    this.#lastObservations = observations;
  }
}

function allFinite(values: Float32Array): boolean {
  for (let index = 0; index < values.length; index++) if (!Number.isFinite(values[index])) return false;
  return true;
}
