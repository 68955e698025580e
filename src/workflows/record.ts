import { InputError } from "../core/errors.js";
import { Session, type SessionResult } from "../robot/loop/session.js";
import { type SignalValues, TaskSignals } from "../robot/loop/task-signals.js";
import { closingOnError, connect, drivingOf } from "./connect.js";
import { loadRobot } from "./drivers.js";
import { Operator } from "./operator.js";
import { type Mark, Recorder, type RecordingResult } from "./recording/recorder.js";
import type { Teleoperation, TeleoperationOptions } from "./teleoperate.js";
import { withRobotPage } from "./page/robot-page.js";

export interface RecordOptions extends TeleoperationOptions {
  /** The recording's folder. Episodes are added to those that it holds. */
  readonly out: string;
  /** What the robot is to do, in words. */
  readonly task?: string | undefined;
  /** Outside signals to record beside the driver's own, such as a goal, with their first values. */
  readonly signals?: SignalValues | undefined;
}

export interface RecordResult extends SessionResult {
  readonly recording: RecordingResult;
}

export interface Recording extends Teleoperation<RecordResult> {
  /** With the source "stdin", an episode also starts by itself on arming. */
  startEpisode(): void;
  finishEpisode(mark?: Mark): void;
  /** Deletes the episode under way, or else the one that was just finished. */
  discardEpisode(): void;
  /** Gives new values to signals that the options named. */
  setSignals(values: SignalValues): void;
}

const legend = "Enter starts or finishes an episode, + finishes as a success, - as a failure, and Backspace discards.";

/** Starts teleoperation, and records episodes of it. */
export function startRecording(options: RecordOptions): Promise<Recording> {
  return withRobotPage(options, () => record(options));
}

async function record(options: RecordOptions): Promise<Recording> {
  const robot = loadRobot(options.robot);
  const { out, task = `Move ${robot.limits.name}`, source = "stdin", signals: given = {} } = options;
  const clash = robot.limits.joints.find(({ name }) => Object.hasOwn(given, name));
  if (clash) throw new InputError(`The signal "${clash.name}" has the name of a joint. Give it another.`);
  const parts = await connect(robot, options);

  return closingOnError(parts.driver, async () => {
    const needs = Object.entries(given).map(([name, value]) => ({
      name,
      size: [value].flat().length,
      from: "outside" as const,
    }));
    const signals = new TaskSignals(needs, parts.driver.state, parts.clock);
    signals.fix(given);
    const operator = await Operator.open(robot, parts, options);
    const setup = { folder: out, task, source, signals: signals.state.signals, startsOnArming: source === "stdin" };
    const recorder = await closingOnError(operator, () =>
      Recorder.open(robot, parts, { ...setup, python: options.python }),
    );
    const controller = operator.steering;
    const session = new Session({ ...options, ...parts, robot: robot.limits, controller, observers: [recorder] });
    const words = {
      start: () => recorder.start(),
      finish: () => recorder.finish("unmarked"),
      success: () => recorder.finish("success"),
      failure: () => recorder.finish("failure"),
      discard: () => recorder.discard(),
      enter: () => (recorder.isRecording ? recorder.finish("unmarked") : recorder.start()),
    };
    operator.attach(session, { words, legend, signals });
    return {
      ...drivingOf(session),
      finished: recorder.closeAfter(session.finished).finally(() => operator.close()),
      setTargets: (targets) => operator.setTargets(targets),
      setSignals: (values) => signals.set(values),
      startEpisode: words.start,
      finishEpisode: (mark = "unmarked") => recorder.finish(mark),
      discardEpisode: words.discard,
    };
  });
}
