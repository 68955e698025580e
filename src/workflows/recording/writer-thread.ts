// The thread that owns a recording's files and cameras. It may wait for the disk as long as it likes.
import { once } from "node:events";
import { parentPort, workerData } from "node:worker_threads";
import type { Camera } from "../../core/camera.js";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import type { RecordingSetup } from "../../store/recording/episode.js";
import { RecordingWriter } from "../../store/recording/folder.js";
import type { CameraPlan } from "./camera-plans.js";
import { EpisodeFiles } from "./episode-files.js";
import { TickRing } from "./tick-ring.js";

export interface WriterSetup {
  readonly folder: string;
  readonly task: string;
  readonly setup: RecordingSetup;
  readonly ring: SharedArrayBuffer;
  readonly cameras: readonly CameraPlan[];
}

export type WriterMessage =
  | { readonly kind: "ready" }
  | { readonly kind: "refused"; readonly text: string; readonly isBadInput: boolean }
  | { readonly kind: "kept"; readonly episodes: number }
  | { readonly kind: "note" | "failed"; readonly text: string };

const drainEveryMs = 50;
/** A simulator's first picture includes finding a way to draw. */
const firstPictureSeconds = { v4l2: 10, ros: 10, mujoco: 120 };
const silenceSeconds = 3;

const port = parentPort!;
const tell = (message: WriterMessage): void => port.postMessage(message);
const { folder, task, setup, ring, cameras: plans } = workerData as WriterSetup;
const cameras: Camera[] = [];
const timers: NodeJS.Timeout[] = [];

/** Resolves at the camera's first picture. What goes wrong after that is reported, and recording goes on. */
async function startCamera(plan: CameraPlan, files: EpisodeFiles): Promise<void> {
  const { openCamera } = await import("./cameras.js");
  const about = (reason: string): string => `camera "${plan.name}": ${reason}`;
  return new Promise((resolve, reject) => {
    let watchdog: NodeJS.Timeout | undefined;
    const failed = (reason: string): void => {
      if (watchdog) tell({ kind: "failed", text: about(reason) });
      else reject(new ReinsError(`Cannot record ${about(reason)}`));
    };
    const patience = firstPictureSeconds[plan.type];
    const first = setTimeout(failed, 1000 * patience, `no picture came in ${patience} s.`);
    timers.push(first);
    openCamera(plan, {
      failed,
      picture(picture) {
        clearTimeout(first);
        // A simulated camera pauses with its simulator.
        const silence = (): unknown => plan.type !== "mujoco" && failed(`no picture came for ${silenceSeconds} s.`);
        if (!watchdog) timers.push((watchdog = setTimeout(silence, 1000 * silenceSeconds)));
        watchdog.refresh();
        files.addPicture(plan, picture);
        resolve();
      },
    }).then(
      (camera) => cameras.push(camera),
      (error: unknown) => failed(messageOf(error)),
    );
  });
}

try {
  const recording = new RecordingWriter(folder, setup);
  const files = new EpisodeFiles(recording, new TickRing(setup, ring), task, tell);
  for (const plan of plans) await startCamera(plan, files);
  if (recording.earlierEpisodes > 0)
    tell({ kind: "note", text: `Episodes in ${folder}: ${recording.earlierEpisodes}.` });
  timers.push(setInterval(() => files.drain(), drainEveryMs));
  tell({ kind: "ready" });
  await once(port, "message");
  files.close();
} catch (error) {
  if (!(error instanceof ReinsError)) throw error;
  tell({ kind: "refused", text: error.message, isBadInput: error instanceof InputError });
} finally {
  timers.forEach(clearTimeout);
  await Promise.all(cameras.map((camera) => camera.close()));
}
process.exit();
