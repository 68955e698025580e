import { on } from "node:events";
import { InputError } from "../../core/errors.js";
import { HttpError } from "../../monitor/http/guard.js";
import { type Route, sendJson } from "../../monitor/http/listener.js";
import { metricsContentType } from "../../monitor/metrics.js";
import { armingPatienceSeconds } from "../../robot/loop/patience.js";
import type { SessionStatus } from "../../robot/loop/session.js";
import type { LoopLink } from "./loop-link.js";
import type { RobotSample, ServerSetup, ServiceStatus } from "./messages.js";
import { PolicySwaps } from "./policy-swaps.js";
import { robotMetrics } from "./robot-metrics.js";

function parseObject(body: Buffer): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(body));
    if (value?.constructor === Object) return value as Record<string, unknown>;
  } catch {
    // Worded below.
  }
  throw new InputError('Expected a JSON object, such as {"goal": [0.2, 0, 0.15]}.');
}

/** Answers only once it is known whether the gate has armed. */
async function arm(loop: LoopLink, periodSeconds: number): Promise<SessionStatus> {
  await loop.ask({ kind: "order", order: "arm" });
  let giveUpAt;
  for await (const [sample] of on(loop, "sample") as AsyncIterable<[RobotSample]>) {
    const { phase, fault, sends, timing, limitsEngaged, seconds } = sample;
    if (phase === "moving" || phase === "running") return { phase, fault, sends, timing, limitsEngaged };
    giveUpAt ??= seconds + armingPatienceSeconds + 1 + 3 * periodSeconds;
    if (seconds > giveUpAt) break;
  }
  const cause = loop.latest?.fault?.message ?? "the task has nothing to do.";
  // The order may still wait behind a park, and must not move the robot after this answer.
  await loop.stop();
  throw new HttpError(409, `Not armed: ${cause}`);
}

/** Orders, goals, policies, status, health and metrics. */
export function controlRoutes(loop: LoopLink, { robot, swapping }: ServerSetup): Route[] {
  const swaps = swapping && new PolicySwaps(loop, swapping);
  const isHealthy = (): boolean => loop.silentSeconds < Math.max(1, 3 / robot.rate);
  const latest = (): RobotSample => {
    if (!loop.latest) throw new HttpError(503, "The robot is not running yet.");
    return loop.latest;
  };
  const status = (): ServiceStatus => ({
    robot: robot.name,
    joints: robot.joints.map(({ name }) => name),
    healthy: isHealthy(),
    policy: swaps?.current,
    ...latest(),
  });
  const command = (name: string, handle: Route["handle"]): Route => ({
    method: "POST",
    path: `/api/${name}`,
    access: "command",
    handle,
  });

  return [
    command("arm", () => {
      // A loop that hangs would carry it out at a time that nobody expects.
      if (loop.latest && !isHealthy()) throw new HttpError(503, "Not armed: the control loop is not ticking.");
      return arm(loop, 1 / robot.rate);
    }),
    command("park", () => loop.ask({ kind: "order", order: "park" })),
    command("release", () => loop.ask({ kind: "order", order: "release" })),
    command("goal", ({ body }) => {
      const { stamp, ...values } = parseObject(body);
      return loop.ask({ kind: "signals", values, stamp });
    }),
    ...(swaps ? [swaps.route] : []),
    { method: "GET", path: "/api/status", access: "read", handle: status },
    {
      method: "GET",
      path: "/health",
      access: "public",
      handle: ({ response }) => sendJson(response, isHealthy() ? 200 : 503, { healthy: isHealthy() }),
    },
    {
      method: "GET",
      path: "/metrics",
      access: "read",
      handle({ response }) {
        const healthy = { name: "reins_healthy", help: "1 while the loop ticks.", values: Number(isHealthy()) };
        const text = robotMetrics(robot, latest(), [healthy, ...(swaps?.metrics() ?? [])]);
        response.writeHead(200, { "content-type": metricsContentType }).end(text);
      },
    },
  ];
}
