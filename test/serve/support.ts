import { once } from "node:events";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
// The built code, since compiling TypeScript afresh in every thread would cost more than the tests.
import { serve } from "../../dist/src/index.js";
import { answers, calls } from "../../dist/src/workflows/serving/calls.js";
import { packagePath } from "../../src/core/package.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";

export const token = "a-token-for-these-tests";
export const withToken = { env: { ...process.env, REINS_TOKEN: token } };
export const so101 = packagePath("configs/robots/so101.yaml");
export const reach = packagePath("configs/experiments/so101-reach.yaml");
/** Flags for a quick run of `reins train`. */
export const small = "--threads 1 --device cpu --set sac.hidden=[16] --set sac.batchSize=16 --json".split(" ");
export const so101Home = [0, -0.6, 0.6, 0.6, 0, 0];

/** Never late, however loaded the machine is, and it leaves the processor to the clients between ticks. */
class PacedClock extends FakeClock {
  wakeAt(seconds, wake) {
    setTimeout(() => super.wakeAt(seconds, wake), 3);
  }
}

export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

/** Serves a physical robot that obeys at once. */
export async function serveRobot({ task, driver = new FakeDriver(), ...options } = {}) {
  const clock = new PacedClock();
  const parts = { robot: twoLink, arm: true, listen: 0, linkTimeoutSeconds: 60, token, driver, clock };
  const serving = await serve(task, { ...parts, ...options });
  onTestFinished(() => serving.close());
  const pass = (seconds, end = clock.seconds + seconds) => until(() => clock.seconds > end);
  return { ...serving, driver, pass };
}

export const serveReach = (options) =>
  serveRobot({ task: reach, robot: so101, driver: new FakeDriver(so101Home), ...options });

export const packed = (...values) => new Uint8Array(Float32Array.from(values).buffer);

/** A bare client, which can break its link in any way. */
export async function connect(url, options = {}) {
  const socket = new WebSocket(url, "reins.v1", { headers: { authorization: `Bearer ${token}` }, ...options });
  await once(socket, "open");
  async function call(request) {
    socket.send(calls.encode(request));
    const answer = answers.decode((await once(socket, "message"))[0]);
    if (answer.failure) throw new Error(answer.failure.message);
    return answer;
  }
  return { socket, call };
}
