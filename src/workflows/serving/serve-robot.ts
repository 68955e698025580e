import { InputError, messageOf } from "../../core/errors.js";
import { readInputLines } from "../../robot/loop/input-lines.js";
import { LiveEnvironment } from "../../robot/loop/live-environment.js";
import type { SignalValues } from "../../robot/loop/task-signals.js";
import type { Fault } from "../../safety/verdict.js";
import { closingOnError } from "../connect.js";
import type { TaskOptions, Trained } from "../connect-task.js";
import type { ServeOptions, ServeResult, Serving } from "../serve.js";
import { openServedRobot } from "./open-robot.js";
import { type Listening, startServer } from "./server.js";

const faultCheckMs = 100;

export async function serveRobot(
  task: Trained | null,
  options: ServeOptions & TaskOptions,
  listening: Listening,
): Promise<Serving> {
  const { linkTimeoutSeconds = 2, input, report = () => {} } = options;
  const { served, cameras } = await openServedRobot(task, options);
  const { robot } = served;
  const callsPerSecond = Math.max(1000, 4 / robot.spec.periodSeconds!);
  const setup = { ...listening, cameras, linkTimeoutSeconds, maxMessageBytes: 64 * 1024, callsPerSecond };
  const server = await closingOnError(robot, () => startServer(setup, (name) => served.admit(name)));

  let told: Fault | null = null;
  const watch = setInterval(() => {
    if (robot.fault && robot.fault !== told) report(`Stopped: ${robot.fault.message}\nSay "arm" when it is safe.`);
    told = robot.fault;
  }, faultCheckMs);

  let closing: Promise<ServeResult> | undefined;
  // The fault is read first, since closing sees clients off as lost.
  const closeRobot = async (): Promise<ServeResult> => {
    const { fault } = robot;
    clearInterval(watch);
    input?.destroy();
    await robot.close().finally(() => server.close());
    return { fault };
  };
  const beginClosing = (): Promise<ServeResult> => (closing ??= closeRobot());
  const finished = server.ended.finally(beginClosing).then(beginClosing);

  const setSignals = (values: Readonly<Record<string, unknown>>, unixSeconds?: unknown): void => {
    if (!(robot instanceof LiveEnvironment)) throw new InputError("a robot with no task takes no signals.");
    robot.setSignals(values as SignalValues, unixSeconds as number | undefined);
  };
  const stop = (reason = "the operator asked for a stop"): void => served.stop(reason);
  const arm = (): Promise<void> => served.arm();
  if (input) {
    const armAloud = (): Promise<void> =>
      arm().then(
        () => report("Ready for a client's commands."),
        (error: unknown) => report(messageOf(error)),
      );
    const message = ({ stamp, ...values }: Record<string, unknown>): void => setSignals(values, stamp);
    void readInputLines(input, { words: { stop: () => stop(), arm: armAloud }, message, invalid: stop });
  }
  const close = (): Promise<ServeResult> =>
    beginClosing().then(
      () => finished,
      () => finished,
    );
  const { token } = listening;
  return {
    name: robot.spec.name,
    url: server.url,
    token,
    finished,
    close,
    fault: () => robot.fault,
    stop,
    arm,
    setSignals,
  };
}
