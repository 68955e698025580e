import { type CameraFrame, copyTick, type Tick } from "../recording/episode.js";
import { endOfJpeg } from "./video.js";

/** A tick this close to a frame's time, as a share of the period, is that frame, so that jitter changes no value. */
const sameTime = 0.1;

/** What held at one time: the latest tick, and how far the time is towards the next. Valid until the next sample. */
export interface Sample {
  seconds: number;
  tick: Tick;
  /** The latest tick again, at the end of the episode. */
  next: Tick;
  share: number;
}

/** Samples ticks at a constant rate, from the first that `isUsable` to the last. */
export function* resample(ticks: Iterable<Tick>, fps: number, isUsable: (tick: Tick) => boolean): Generator<Sample> {
  let sample: Sample | undefined;
  let [startSeconds, frame] = [0, 0];
  for (const next of ticks) {
    if (!sample) {
      if (!isUsable(next)) continue;
      startSeconds = next.seconds;
      sample = { seconds: next.seconds, tick: copyTick(next), next, share: 0 };
      continue;
    }
    const { tick } = sample;
    const gap = next.seconds - tick.seconds;
    const tolerance = sameTime * Math.min(gap, 1 / fps);
    for (; sample.seconds < next.seconds - tolerance; sample.seconds = startSeconds + ++frame / fps) {
      sample.next = next;
      sample.share = sample.seconds - tick.seconds > tolerance ? (sample.seconds - tick.seconds) / gap : 0;
      yield sample;
    }
    overwrite(tick, next);
  }
  // The last tick is kept if it is nearer to this frame's time than to the one before.
  if (sample && sample.seconds < sample.tick.seconds + 0.5 / fps) yield { ...sample, next: sample.tick, share: 0 };
}

function overwrite(target: Tick, source: Tick): void {
  target.seconds = source.seconds;
  target.position.set(source.position);
  target.velocity.set(source.velocity);
  target.requested.set(source.requested);
  target.applied.set(source.applied);
  for (const name in source.signals) target.signals[name].set(source.signals[name]);
}

/** A USB camera now and then delivers only the start of a JPEG, which would shift every later frame of a video. */
function isWhole({ format, data }: CameraFrame): boolean {
  return format !== "jpeg" || Buffer.from(data.buffer, data.byteOffset, data.length).lastIndexOf(endOfJpeg) > 0;
}

/** A camera's whole frames, asked for by times that never go back. */
export class NearestFrame {
  readonly #frames: Generator<CameraFrame>;
  #frame: CameraFrame | undefined;
  #next: CameraFrame | undefined;

  constructor(frames: Generator<CameraFrame>) {
    this.#frames = frames;
    this.#frame = this.#take();
    this.#next = this.#take();
  }

  /** Undefined only if the camera has no frames at all. */
  at(seconds: number): CameraFrame | undefined {
    while (this.#frame && this.#next && this.#frame.seconds + this.#next.seconds <= 2 * seconds) {
      this.#frame = this.#next;
      this.#next = this.#take();
    }
    return this.#frame;
  }

  close(): void {
    this.#frames.return(undefined);
  }

  #take(): CameraFrame | undefined {
    for (;;) {
      const frame: CameraFrame | undefined = this.#frames.next().value;
      if (!frame || isWhole(frame)) return frame;
    }
  }
}
