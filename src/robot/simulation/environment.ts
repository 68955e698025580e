import type { Environment, EnvironmentSource, EnvironmentSpec, Frame, Step } from "../../core/environment.js";
import { InputError, ReinsError } from "../../core/errors.js";
import type { Physics } from "../../core/physics.js";
import { goalSignal } from "../tasks/goals.js";
import { Episode, fromBase64, toBase64, type EpisodeParts, type SavedEpisode } from "./episode.js";

const savedVersion = 1;

interface Saved {
  readonly version: number;
  readonly physics: string;
  readonly observations: string;
  readonly episodes: readonly SavedEpisode[];
}

/** Physics, gate and task as one batched Environment. Every command passes the gate, just as on a robot. */
export class SimulatedEnvironment implements Environment {
  readonly spec: EnvironmentSpec;
  readonly task: EpisodeParts["task"];
  readonly #rig: EpisodeParts["rig"];
  readonly #physics: Physics;
  readonly episodes: readonly Episode[];
  readonly #step: Step;

  constructor(name: string, source: EnvironmentSource, parts: EpisodeParts) {
    const { rig, task } = parts;
    const { copies, versions } = rig.physics.spec;
    const { observation, action } = task;
    const size = observation.names.length;
    checkSignals(parts);
    this.spec = { name, source, copies, observation, action, periodSeconds: 1 / rig.limits.rate, versions };
    this.task = task;
    this.#rig = rig;
    this.#physics = rig.physics;
    this.#step = {
      observations: new Float32Array(copies * size),
      rewards: new Float32Array(copies),
      outcomes: new Uint8Array(copies),
      successes: task.succeeded ? new Uint8Array(copies) : null,
    };
    this.episodes = Array.from(
      { length: copies },
      (_, copy) => new Episode(parts, copy, this.#step.observations.subarray(copy * size, (copy + 1) * size)),
    );
  }

  async reset(seeds: readonly (number | null)[]): Promise<Float32Array> {
    const { episodes } = this;
    if (seeds.length !== episodes.length) {
      throw new InputError(`Expected a seed or null for each of ${episodes.length} copies, found ${seeds.length}.`);
    }
    const simulated = await this.#physics.reset(
      seeds.map((seed, copy) => (seed === null ? null : episodes[copy].draw(seed))),
    );
    seeds.forEach((seed, copy) => seed !== null && episodes[copy].begin(simulated, seed));
    return this.#step.observations;
  }

  async step(actions: Float32Array): Promise<Step> {
    const size = this.spec.action.names.length;
    if (actions.length !== this.episodes.length * size) {
      throw new InputError(
        `Expected ${this.episodes.length} actions of ${size} values, found ${actions.length} values.`,
      );
    }
    const idle = this.episodes.findIndex(({ running }) => !running);
    if (idle >= 0) throw new ReinsError(`The episode of copy ${idle} has ended or has not begun: reset it first.`);

    for (const episode of this.episodes) episode.act(actions.subarray(episode.copy * size, (episode.copy + 1) * size));
    const simulated = await this.#rig.step();
    const { rewards, outcomes, successes } = this.#step;
    this.episodes.forEach((episode, copy) => {
      outcomes[copy] = episode.finish(simulated);
      rewards[copy] = episode.reward;
      if (successes) successes[copy] = Number(episode.succeeded);
    });
    return this.#step;
  }

  async save(): Promise<Uint8Array> {
    const saved: Saved = {
      version: savedVersion,
      physics: toBase64(await this.#physics.save()),
      observations: toBase64(this.#step.observations),
      episodes: this.episodes.map((episode) => episode.save()),
    };
    return new TextEncoder().encode(JSON.stringify(saved));
  }

  async restore(bytes: Uint8Array): Promise<void> {
    const saved = JSON.parse(new TextDecoder().decode(bytes)) as Saved;
    if (saved.version !== savedVersion) {
      throw new InputError(`This simulation was saved in format ${saved.version}, and Reins reads ${savedVersion}.`);
    }
    fromBase64(saved.observations, this.#step.observations);
    await this.#physics.restore(Buffer.from(saved.physics, "base64"));
    this.episodes.forEach((episode, copy) => episode.restore(saved.episodes[copy]));
  }

  render(copy: number): Promise<Frame> {
    return this.#physics.render(copy);
  }

  close(): Promise<void> {
    return this.#physics.close();
  }
}

/** The task makes up its own goal. In simulation any other signal must be one of the model's sensors. */
function checkSignals({ rig, task }: EpisodeParts): void {
  for (const { name, size, from, simulated } of task.needs.signals) {
    if (simulated || rig.signalSizes[name] === size || (name === goalSignal && from === "outside")) continue;
    const offered = Object.entries(rig.signalSizes).map(([signal, length]) => `"${signal}" of size ${length}`);
    throw new InputError(
      `The task "${task.name}" reads the signal "${name}" of size ${size}, and the model offers ` +
        `${offered.join(", ") || "none"}. Give the model a sensor of that name, or a free joint on the base or object.`,
    );
  }
}
