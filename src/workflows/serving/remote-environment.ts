import { isDeepStrictEqual } from "node:util";
import { versionsOf } from "../../../adapters/mujoco/protocol.js";
import {
  type Environment,
  type EnvironmentSource,
  type EnvironmentSpec,
  type Frame,
  type Goals,
  Outcome,
  type Step,
} from "../../core/environment.js";
import { InputError, ReinsError } from "../../core/errors.js";
import type { PolicySpec } from "../../core/policy.js";
import { bytesOf } from "../../core/saved.js";
import { plainSpace } from "../../core/spaces.js";
import { robotDifferences, spaceDifferences } from "../../robot/loop/preflight.js";
import { parseRobotSource } from "../../robot/source.js";
import type { ServedOptions } from "../serve.js";
import { type Answer, floatsOf, type Served } from "./calls.js";
import { Link } from "./link.js";

interface RemoteOptions extends ServedOptions {
  /** What must be served, for a run that is to learn from it. */
  readonly source?: EnvironmentSource | string | undefined;
  /** A policy that is to be scored, which a robot must fit. */
  readonly policy?: PolicySpec | undefined;
}

/** Why there would be nothing true to learn or to score. */
function refuseUnscored(address: string, { rehearses, lerobot }: Served): void {
  if (lerobot) throw new InputError(`${address} serves a robot with no task, so no reward. Give it an experiment.`);
  if (rehearses) throw new InputError(`${address} serves a robot that cannot move. Start \`reins serve\` with --arm.`);
}

function refuseMisfit(address: string, policy: PolicySpec, robot: EnvironmentSpec): void {
  const differences =
    policy.source.kind === "robot"
      ? [
          ...robotDifferences(parseRobotSource(policy.source).robot, parseRobotSource(robot.source).robot),
          ...spaceDifferences("observation", policy.observation, robot.observation),
          ...spaceDifferences("action", policy.action, robot.action),
        ]
      : ["the policy has no joints or limits to check"];
  if (differences.length === 0) return;
  const heading = `The robot at ${address} does not fit the policy for ${policy.name}, so nothing moved:`;
  throw new InputError([heading, ...differences].join("\n  "));
}

/** Asks what there is to train on, without starting a simulator or taking command. */
export async function describeServed(
  address: string,
): Promise<{ name: string; source: EnvironmentSource; isRealTime: boolean }> {
  const link = new Link(address);
  const open = { copies: 0, commands: false, pictures: false };
  const { served } = (await link.call({ open }).finally(() => link.close())).environment;
  refuseUnscored(address, served);
  return { name: served.name, source: JSON.parse(served.sourceJson), isRealTime: Boolean(served.realTime) };
}

export async function openServedEnvironment(address: string, options: RemoteOptions): Promise<Environment> {
  const { copies = 1, token, source, policy } = options;
  const link = new Link(address, token);
  try {
    const { environment: described } = await link.call({ open: { copies, commands: true, pictures: false } });
    const environment = new (described.served.realTime ? RemoteRobot : RemoteEnvironment)(link, described);
    if (source || policy) refuseUnscored(address, described.served);
    if (source && !isDeepStrictEqual(source, environment.spec.source)) {
      throw new InputError(`${address} serves ${environment.spec.name}, but not as it was when this run began.`);
    }
    if (policy && described.served.realTime) refuseMisfit(address, policy, environment.spec);
    return environment;
  } catch (error) {
    await link.close();
    throw error;
  }
}

class RemoteEnvironment implements Environment {
  /** Its source is that of what is served, so a policy made from it holds no address. */
  readonly spec: EnvironmentSpec;
  readonly goals: Goals | undefined;
  readonly #link: Link;

  constructor(link: Link, described: Required<Answer>["environment"]) {
    const { observation, action, periodSeconds, versions, goals, served } = described;
    this.#link = link;
    this.spec = {
      name: served.name,
      source: JSON.parse(served.sourceJson),
      copies: served.copies,
      observation: plainSpace(observation),
      action: plainSpace(action),
      periodSeconds: periodSeconds || null,
      versions: versionsOf(versions),
    };
    const judge: Goals["judge"] = async (achieved, desired) =>
      stepOf(await link.call({ judge: { achieved: bytesOf(achieved), desired: bytesOf(desired) } }));
    if (goals) this.goals = { size: goals.size, achievedAt: goals.achievedAt, desiredAt: goals.desiredAt, judge };
  }

  async reset(seeds: readonly (number | null)[]): Promise<Float32Array> {
    if (seeds.length !== this.spec.copies) {
      throw new InputError(`Expected ${this.spec.copies} seeds or nulls, found ${seeds.length}.`);
    }
    const copies = [...seeds.keys()].filter((copy) => seeds[copy] !== null);
    const reset = { copies, seeds: seeds.filter((seed) => seed !== null) };
    return stepOf(await this.#link.call({ reset })).observations;
  }

  async step(actions: Float32Array): Promise<Step> {
    return stepOf(await this.#link.call({ step: bytesOf(actions) }));
  }

  async save(): Promise<Uint8Array> {
    return (await this.#link.call({ save: true })).saved;
  }

  async restore(saved: Uint8Array): Promise<void> {
    await this.#link.call({ load: saved });
  }

  async render(copy: number): Promise<Frame> {
    const { width, height, rgb } = (await this.#link.call({ render: copy })).frame;
    return { width, height, rgb };
  }

  close(): Promise<void> {
    return this.#link.close();
  }
}

/**
 * A robot cannot be put back as it was. So a save is only its last reward and observation, and needs no link. After
 * `restore`, a step moves nothing: it repeats them and cuts the episode short.
 */
class RemoteRobot extends RemoteEnvironment {
  #last: Pick<Step, "observations" | "rewards"> = { observations: new Float32Array(), rewards: new Float32Array(1) };
  #isCut = false;

  override async reset(seeds: readonly (number | null)[]): Promise<Float32Array> {
    if (seeds.length === 1 && seeds[0] === null) return this.#last.observations;
    this.#last = { ...this.#last, observations: await super.reset(seeds) };
    this.#isCut = false;
    return this.#last.observations;
  }

  override async step(actions: Float32Array): Promise<Step> {
    if (!this.#isCut) return (this.#last = await super.step(actions));
    this.#isCut = false;
    return { ...this.#last, outcomes: Uint8Array.of(Outcome.truncated), successes: null };
  }

  override async save(): Promise<Uint8Array> {
    return bytesOf(Float32Array.from([...this.#last.rewards, ...this.#last.observations]));
  }

  override async restore(saved: Uint8Array): Promise<void> {
    const values = floatsOf(saved);
    this.#last = { rewards: values.subarray(0, 1), observations: values.subarray(1) };
    this.#isCut = true;
  }

  override render(): Promise<Frame> {
    return Promise.reject(new ReinsError("A robot that runs in real time cannot be rendered."));
  }
}

function stepOf({ transition }: Required<Answer>): Step {
  const { observations, rewards, outcomes = [], successes } = transition;
  return {
    observations: floatsOf(observations),
    rewards: floatsOf(rewards),
    outcomes: Uint8Array.from(outcomes),
    successes: successes?.length ? successes : null,
  };
}
