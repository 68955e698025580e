import type { Camera } from "../../core/camera.js";
import { messageOf, ReinsError } from "../../core/errors.js";
import type { CameraPlan } from "../recording/camera-plans.js";
import { openCamera } from "../recording/cameras.js";
import type { Answer } from "./calls.js";

/** A simulator's first picture includes finding a way to draw, and its later ones can be slow without being wrong. */
const patienceSeconds = {
  real: { first: 10, later: 2 },
  simulated: { first: 120, later: Infinity },
};

interface Feed {
  readonly camera: string;
  data: Uint8Array;
  goodUntilMs: number;
  failure: string | null;
}

/** Keeps the newest picture of each camera. */
export class CameraFeeds {
  readonly #feeds: Feed[] = [];
  readonly #cameras: Promise<Camera | void>[] = [];

  /** Resolves at the camera's first picture. */
  add(plan: CameraPlan): Promise<void> {
    const { first, later } = patienceSeconds[plan.type === "mujoco" ? "simulated" : "real"];
    const feed: Feed = { camera: plan.name, data: new Uint8Array(), goodUntilMs: 0, failure: null };
    this.#feeds.push(feed);
    return new Promise((resolve, reject) => {
      const failed = (reason: string): void => {
        feed.failure = reason;
        reject(new ReinsError(`Cannot serve camera "${plan.name}": ${reason}`));
      };
      const timer = setTimeout(failed, 1000 * first, `no picture came in ${first} s.`);
      const picture = ({ data }: { data: Uint8Array }): void => {
        Object.assign(feed, { data, goodUntilMs: performance.now() + 1000 * later });
        resolve(clearTimeout(timer));
      };
      this.#cameras.push(openCamera(plan, { picture, failed }).catch((error: unknown) => failed(messageOf(error))));
    });
  }

  /** The pictures, or a failure: a policy that acted on a frozen one would be blind without knowing it. */
  newest(): Answer {
    const blind = this.#feeds.find(({ failure, goodUntilMs }) => failure !== null || performance.now() > goodUntilMs);
    if (!blind) return { pictures: this.#feeds };
    const message = `Camera "${blind.camera}" has failed: ${blind.failure ?? "its pictures have stopped."}`;
    return { failure: { message, badInput: false } };
  }

  async close(): Promise<void> {
    await Promise.all(this.#cameras.map(async (camera) => (await camera)?.close()));
  }
}
