import { setTimeout } from "node:timers/promises";
import { encodePng } from "../../../adapters/cameras/png.js";
import { openV4l2Camera } from "../../../adapters/cameras/v4l2.js";
import type { Camera, CameraListener } from "../../core/camera.js";
import { messageOf } from "../../core/errors.js";
import type { CameraPlan } from "./camera-plans.js";

type Plan<Type> = Extract<CameraPlan, { type: Type }>;

export async function openCamera(plan: CameraPlan, listener: CameraListener): Promise<Camera> {
  if (plan.type === "v4l2") return openV4l2Camera(plan, listener);
  return plan.type === "ros" ? openRosCamera(plan, listener) : openSimulatedCamera(plan, listener);
}

/** A stamp outside this span of ages is from a clock that is not ours: another machine's, or a simulator's. */
const likelyAgeSeconds = [-0.05, 2] as const;

async function openRosCamera({ url, topic }: Plan<"ros">, listener: CameraListener): Promise<Camera> {
  const { watchCamera } = await import("../../../adapters/ros/camera.js");
  let offsetSeconds = 0;
  return watchCamera(url, topic, ({ data, format, stampSeconds }) => {
    const arrival = Date.now() / 1000;
    const age = arrival - stampSeconds - offsetSeconds;
    if (age < likelyAgeSeconds[0] || age > likelyAgeSeconds[1]) offsetSeconds = arrival - stampSeconds;
    listener.picture({ seconds: Number.isNaN(stampSeconds) ? arrival : stampSeconds + offsetSeconds, format, data });
  });
}

/** Draws in a second simulator, since a picture takes longer than a tick. */
async function openSimulatedCamera(
  { xml, pose, rate, python }: Plan<"mujoco">,
  listener: CameraListener,
): Promise<Camera> {
  const { openPhysics } = await import("../../../adapters/mujoco/index.js");
  const physics = await openPhysics({ xml }, { copies: 1, python });
  const closing = new AbortController();

  async function film(): Promise<void> {
    for (let drawnSeconds = NaN; !closing.signal.aborted;) {
      const dueMs = performance.now() + 1000 / rate;
      const [seconds, ...positions] = pose;
      if (seconds !== drawnSeconds) {
        await physics.reset([{ positions }]);
        listener.picture({ seconds, format: "png", data: encodePng(await physics.render(0)) });
      }
      drawnSeconds = seconds;
      await setTimeout(Math.max(0, dueMs - performance.now()));
    }
  }

  const filming = film().catch((error: unknown) => listener.failed(messageOf(error)));
  return {
    async close() {
      closing.abort();
      await filming;
      await physics.close();
    },
  };
}
