import { basename, resolve } from "node:path";
import { pictureFormatOf } from "../../core/camera.js";
import { InputError } from "../../core/errors.js";
import { type JointMode, jointModes } from "../../core/limits.js";
import type { Reporter } from "../../core/reporter.js";
import { copyTick, createTick, type RecordingSetup, type Tick } from "../recording/episode.js";
import { EpisodeTime, headerRecord } from "../recording/messages.js";
import { imageSchema, jointStateSchema } from "../recording/schemas.js";
import { type Bag, type BagMessage, decodeImage, decodeJointState } from "./bag-reader.js";
import type { Importable, ImportSink } from "./import-sink.js";
import { type JointScale, unscaled } from "./scales.js";

/** A longer silence, as when recording was paused, starts a new episode. */
const longestGapNanos = 5_000_000_000n;

export interface BagImportOptions {
  /** The JointState topic with the measurements. */
  readonly topic?: string | undefined;
  /** A JointState topic with the commands. */
  readonly commandTopic?: string | undefined;
  readonly task?: string | undefined;
  readonly report: Reporter;
}

/** The messages of a topic up to times that never go back. */
class Follower {
  readonly #messages: Generator<BagMessage>;
  #next: BagMessage | undefined;

  constructor(messages: Generator<BagMessage>) {
    this.#messages = messages;
    this.#next = messages.next().value;
  }

  *until(nanos: bigint): Generator<BagMessage> {
    for (; this.#next && this.#next.nanos <= nanos; this.#next = this.#messages.next().value) yield this.#next;
  }

  close(): void {
    this.#messages.return(undefined);
  }
}

function chooseTopic(path: string, topics: string[], asked: string | undefined): string {
  const list = topics.join(", ");
  if (topics.length === 0) throw new InputError(`${path} has no topic of type ${jointStateSchema.name}.`);
  const name = asked ?? (topics.length === 1 ? topics[0] : "/joint_states");
  const found = topics.find((topic) => topic === name || topic === `/${name}`);
  if (found) return found;
  if (asked) throw new InputError(`${path} has no JointState topic ${asked}. It has ${list}.`);
  throw new InputError(`${path} has the JointState topics ${list}. Say which holds the measurements, with --topic.`);
}

/** A ROS 2 bag. Each JointState message is a tick, and joints that it leaves out keep their values. */
export class BagDataset implements Importable {
  readonly setup: RecordingSetup;
  readonly scales: Importable["scales"];
  readonly hint = "";
  readonly #bag: Bag;
  readonly #options: BagImportOptions;
  readonly #topic: string;
  readonly #commandTopics: string[];
  readonly #cameraTopics: string[];
  readonly #joints = new Map<string, number>();

  constructor(path: string, bag: Bag, options: BagImportOptions) {
    if (bag.files[0].isWhole && bag.files[0].metadata(headerRecord)) {
      throw new InputError(`${path} is a Reins recording already, and needs no import.`);
    }
    const topics = bag.topics(jointStateSchema.name);
    const { commandTopic } = options;
    this.#bag = bag;
    this.#options = options;
    this.#commandTopics = commandTopic === undefined ? [] : [chooseTopic(path, topics, commandTopic)];
    const others = topics.length > 1 ? topics.filter((topic) => !this.#commandTopics.includes(topic)) : topics;
    this.#topic = chooseTopic(path, others, options.topic);
    const { measures, modes, cameras, rate } = this.#survey();
    if (this.#joints.size === 0) throw new InputError(`${path} has no joint in any message on ${this.#topic}.`);
    this.#cameraTopics = [...cameras];
    const joints = [...this.#joints.keys()].map((name) => {
      return { name, unit: "rad", mode: modes.get(name) ?? "position" } as const;
    });
    // ROS has its joints in SI units.
    this.scales = Object.fromEntries(joints.map(({ name, unit }) => [name, { unit, ...unscaled }]));
    this.setup = {
      robot: { name: "robot", rate, joints },
      source: basename(resolve(path)),
      measures: jointModes.filter((quantity) => measures.has(quantity)),
      signals: {},
      cameras: this.#cameraTopics.map((topic) => topic.replaceAll(/^\/|\/compressed$/g, "").replaceAll("/", "_")),
    };
  }

  async copy(sink: ImportSink, scales: readonly JointScale[]): Promise<void> {
    const { task = "Demonstration", report } = this.#options;
    const { robot, cameras } = this.setup;
    const isCommanded = this.#commandTopics.length > 0;
    if (!isCommanded) report("With no --command-topic, each tick's command is the position measured next.");
    const commands = new Follower(this.#bag.messages(this.#commandTopics));
    const pictures = this.#cameraTopics.map((topic) => new Follower(this.#bag.messages([topic])));
    const latest = Object.assign(createTick(this.setup), { commander: "human" as const });
    // A tick waits for the next measurement, since its command is the last one sent before that.
    let waiting: { tick: Tick; nanos: bigint; time: EpisodeTime } | undefined;

    const write = ({ tick, time }: NonNullable<typeof waiting>, untilNanos: bigint): void => {
      for (const message of commands.until(untilNanos)) {
        this.#read(message, scales, (joint, quantity, value) => {
          if (quantity === robot.joints[joint].mode) latest.applied[joint] = value;
        });
      }
      tick.applied.set(isCommanded ? latest.applied : latest.position);
      tick.requested.set(tick.applied);
      sink.addTick(tick);
      pictures.forEach((camera, at) => {
        for (const message of camera.until(untilNanos)) {
          const data = decodeImage(message);
          const format = pictureFormatOf(data);
          const seconds = time.seconds(message.nanos);
          if (format && seconds > -1) sink.addFrame({ camera: cameras[at], seconds, format, data });
        }
      });
    };
    const endEpisode = (last: NonNullable<typeof waiting>): void => {
      write(last, last.nanos + BigInt(Math.round(1e9 / robot.rate)));
      sink.endEpisode("unmarked");
      latest.applied.fill(NaN);
    };
    try {
      for (const message of this.#bag.messages([this.#topic])) {
        const gap = message.nanos - (waiting?.nanos ?? 0n);
        if (waiting && (gap > longestGapNanos || -gap > longestGapNanos)) {
          endEpisode(waiting);
          waiting = undefined;
        }
        this.#read(message, scales, (joint, quantity, value) => (latest[quantity][joint] = value));
        const nanos = waiting && gap < 0n ? waiting.nanos : message.nanos;
        const startedAtMs = Number(nanos / 1_000_000n);
        if (!waiting) sink.startEpisode({ task, startedAtMs });
        else if (gap > 0n) write(waiting, nanos - 1n);
        const time = waiting?.time ?? new EpisodeTime(startedAtMs);
        latest.seconds = time.seconds(nanos);
        waiting = { tick: copyTick(latest), nanos, time };
      }
      if (waiting) endEpisode(waiting);
    } finally {
      for (const follower of [commands, ...pictures]) follower.close();
    }
  }

  #read(
    message: BagMessage,
    scales: readonly JointScale[],
    use: (joint: number, quantity: JointMode, value: number) => void,
  ): void {
    const state = decodeJointState(message);
    state.names.forEach((name, at) => {
      const joint = this.#joints.get(name);
      if (joint === undefined) return;
      const { zero, step } = scales[joint];
      if (at < state.position.length) use(joint, "position", zero + step * state.position[at]);
      if (at < state.velocity.length) use(joint, "velocity", step * state.velocity[at]);
      if (at < state.effort.length) use(joint, "effort", state.effort[at]);
    });
  }

  /** A first pass, to learn which joints and cameras there are. */
  #survey(): { measures: Set<JointMode>; modes: Map<string, JointMode>; cameras: Set<string>; rate: number } {
    const found = { measures: new Set<JointMode>(), modes: new Map<string, JointMode>(), cameras: new Set<string>() };
    let [gaps, totalNanos, previous] = [0, 0n, -longestGapNanos - 1n];
    const imageTopics = this.#bag.topics(imageSchema.name);
    for (const message of this.#bag.messages([this.#topic, ...this.#commandTopics, ...imageTopics])) {
      const { topic, nanos } = message;
      if (imageTopics.includes(topic)) {
        if (pictureFormatOf(decodeImage(message))) found.cameras.add(topic);
        continue;
      }
      const state = decodeJointState(message);
      for (const [at, name] of state.names.entries()) {
        const given = jointModes.filter((quantity) => Number.isFinite(state[quantity][at]));
        if (this.#commandTopics.includes(topic) && given.length > 0) found.modes.set(name, given[0]);
        if (topic !== this.#topic) continue;
        for (const quantity of given) found.measures.add(quantity);
        if (!this.#joints.has(name)) this.#joints.set(name, this.#joints.size);
      }
      // The rate is that of the first joint, since several nodes may each publish some joints.
      if (topic !== this.#topic || !state.names.some((name) => this.#joints.get(name) === 0)) continue;
      if (nanos > previous && nanos - previous <= longestGapNanos)
        [gaps, totalNanos] = [gaps + 1, totalNanos + nanos - previous];
      previous = nanos;
    }
    return { ...found, rate: gaps > 0 ? Number(((1e9 * gaps) / Number(totalNanos)).toPrecision(3)) : 1 };
  }
}
