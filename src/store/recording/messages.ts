import { CdrReader, CdrWriter } from "@foxglove/cdr";
import type { Quantity } from "../../core/driver.js";
import { jointModes } from "../../core/limits.js";
import { type CameraFrame, commanders, type Observation, type RecordingSetup, type Tick } from "./episode.js";
import { arraySchema, jointStateSchema, type MessageSchema, tickSchema } from "./schemas.js";

export const formatVersion = 1;
/** The names of an episode's first and last metadata records. */
export const headerRecord = "reins.episode";
export const endRecord = "reins.end";

/** A stamped message starts with its stamp, after the four bytes that name the encoding. */
const stampOffset = 4;
const nanosPerSecond = 1_000_000_000n;

/** Turns an episode's seconds into nanoseconds since 1970, and back. */
export class EpisodeTime {
  readonly #origin: bigint;

  constructor(startedAtMs: number) {
    this.#origin = BigInt(Math.round(startedAtMs)) * 1_000_000n;
  }

  nanos(seconds: number): bigint {
    const nanos = this.#origin + BigInt(Math.round(seconds * 1e9));
    return nanos < 0n ? 0n : nanos;
  }

  seconds(nanos: bigint): number {
    return Number(nanos - this.#origin) / 1e9;
  }
}

interface Slot<Source> {
  readonly offset: number;
  readonly indices: readonly number[];
  readonly values: (source: Source) => Float64Array;
}

/** A topic whose messages differ only in their numbers. One message is laid out once, and patched for each tick. */
export class FixedMessage<Source> {
  readonly topic: string;
  readonly schema: MessageSchema;
  protected readonly layout = new CdrWriter();
  readonly #slots: Slot<Source>[] = [];
  #data: Uint8Array | undefined;
  #view: DataView | undefined;

  constructor(topic: string, schema: MessageSchema) {
    this.topic = topic;
    this.schema = schema;
    if (schema === arraySchema) this.layout.sequenceLength(0).uint32(0);
    else this.layout.int32(0).uint32(0).string("");
  }

  get size(): number {
    return this.layout.size;
  }

  addNames(names: readonly string[]): this {
    this.layout.sequenceLength(names.length);
    for (const name of names) addText(this.layout, name);
    return this;
  }

  /** Adds a list with NaN wherever `stored` is false. If it is false throughout, the list is empty, as ROS has it. */
  addNumbers(stored: readonly boolean[], values: Slot<Source>["values"]): this {
    const indices = stored.flatMap((isStored, index) => (isStored ? index : []));
    const count = indices.length > 0 ? stored.length : 0;
    this.layout.sequenceLength(count);
    for (let index = 0; index < count; index++) this.layout.float64(NaN);
    if (count > 0) this.#slots.push({ offset: this.layout.size - 8 * count, indices, values });
    return this;
  }

  /** The bytes are valid until the next call. */
  encode(source: Source, nanos: bigint): Uint8Array {
    const data = (this.#data ??= this.layout.data);
    const view = (this.#view ??= new DataView(data.buffer, data.byteOffset));
    if (this.schema !== arraySchema) {
      view.setInt32(stampOffset, Number(nanos / nanosPerSecond), true);
      view.setUint32(stampOffset + 4, Number(nanos % nanosPerSecond), true);
    }
    this.write(source, view);
    return data;
  }

  protected write(source: Source, view: DataView): void {
    for (const { offset, indices, values } of this.#slots) {
      const from = values(source);
      for (const index of indices) view.setFloat64(offset + 8 * index, from[index], true);
    }
  }

  read(view: DataView, target: Source): void {
    for (const { offset, indices, values } of this.#slots) {
      const to = values(target);
      for (const index of indices) to[index] = view.getFloat64(offset + 8 * index, true);
    }
  }
}

/** What has no place in a standard type. It is a tick's last message, so it also says that the tick is whole. */
class TickMessage extends FixedMessage<Tick> {
  readonly #commanderOffset: number;
  readonly #engagedOffset: number;

  constructor(joints: number) {
    super("/reins/tick", tickSchema);
    this.#commanderOffset = this.layout.uint8(0).size - 1;
    this.#engagedOffset = this.layout.uint16Array(new Uint16Array(joints), true).size - 2 * joints;
  }

  protected override write(tick: Tick, view: DataView): void {
    super.write(tick, view);
    view.setUint8(this.#commanderOffset, commanders.indexOf(tick.commander));
    for (let joint = 0; joint < tick.engaged.length; joint++) {
      view.setUint16(this.#engagedOffset + 2 * joint, tick.engaged[joint], true);
    }
  }

  override read(view: DataView, tick: Tick): void {
    super.read(view, tick);
    tick.commander = commanders[view.getUint8(this.#commanderOffset)];
    for (let joint = 0; joint < tick.engaged.length; joint++) {
      tick.engaged[joint] = view.getUint16(this.#engagedOffset + 2 * joint, true);
    }
  }
}

export interface EpisodeMessages {
  /** The joints' state, and then each signal. */
  readonly observed: readonly FixedMessage<Observation>[];
  /** The two commands, and then the tick's own message. */
  readonly commanded: readonly FixedMessage<Tick>[];
  /** In the order of the cameras. */
  readonly cameraTopics: readonly string[];
}

export function episodeMessages({ robot: { joints }, measures, signals, cameras }: RecordingSetup): EpisodeMessages {
  const measured = (quantity: Quantity): boolean[] => joints.map(() => measures.includes(quantity));
  const jointState = <Source>(name: string): FixedMessage<Source> =>
    new FixedMessage<Source>(`/reins/${name}`, jointStateSchema).addNames(joints.map((joint) => joint.name));

  const state = jointState<Observation>("joint_states");
  for (const list of jointModes) state.addNumbers(measured(list), (observation) => observation[list]);
  const signalNames = Object.keys(signals);
  const signalMessages = topicNames(signalNames).map((topic, at) => {
    const name = signalNames[at];
    const all = Array.from({ length: signals[name] }, () => true);
    const message = new FixedMessage<Observation>(`/reins/signals/${topic}`, arraySchema);
    return message.addNumbers(all, (observation) => observation.signals[name]);
  });
  const commands = (["requested", "applied"] as const).map((command) => {
    const message = jointState<Tick>(command);
    for (const list of jointModes) {
      const inMode = joints.map(({ mode }) => mode === list);
      message.addNumbers(inMode, (tick) => tick[command]);
    }
    return message;
  });
  const last = new TickMessage(joints.length)
    .addNumbers(measured("load"), (tick) => tick.load)
    .addNumbers(measured("temperature"), (tick) => tick.temperature);
  return {
    observed: [state, ...signalMessages],
    commanded: [...commands, last],
    cameraTopics: topicNames(cameras).map((topic) => `/reins/cameras/${topic}/compressed`),
  };
}

/** The names as ROS allows them in a topic, each still different from the others. */
function topicNames(names: readonly string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let topic = name.replaceAll(/[^a-z\d]+/gi, "_").replace(/^(?![a-z])/i, "n");
    while (taken.has(topic)) topic += taken.size;
    taken.add(topic);
  }
  return [...taken];
}

function addText(writer: CdrWriter, text: string): CdrWriter {
  return writer.uint8Array(Buffer.from(`${text}\0`), true);
}

export function encodeFrame({ camera, format, data }: CameraFrame, nanos: bigint): Uint8Array {
  const writer = new CdrWriter({ size: data.length + 256 });
  writer.int32(Number(nanos / nanosPerSecond)).uint32(Number(nanos % nanosPerSecond));
  return addText(writer, camera).string(format).uint8Array(data, true).data;
}

export function decodeFrame(message: Uint8Array, camera: string, seconds: number): CameraFrame {
  const reader = new CdrReader(message);
  reader.seek(8);
  reader.string();
  return { camera, seconds, format: reader.string() === "png" ? "png" : "jpeg", data: reader.uint8Array() };
}
