// The person, or the program, that steers a robot and gives it orders.
import { Gamepad } from "../../adapters/teleop/gamepad.js";
import { Keyboard } from "../../adapters/teleop/keyboard.js";
import { suggest } from "../config/nearest.js";
import type { Driver } from "../core/driver.js";
import { InputError } from "../core/errors.js";
import type { Button, Joystick } from "../core/joystick.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import type { LineHandlers } from "../robot/loop/input-lines.js";
import type { LoopParts } from "../robot/loop/loop.js";
import { orders, type Session } from "../robot/loop/session.js";
import type { TaskSignals } from "../robot/loop/task-signals.js";
import { readModel } from "../robot/model/read.js";
import { Jog } from "../robot/teleop/jog.js";
import { baseLayouts, jointLayouts } from "../robot/teleop/layouts.js";
import { Leader, matchLeaderJoints } from "../robot/teleop/leader.js";
import type { Steering } from "../robot/teleop/steering.js";
import { Targets } from "../robot/teleop/targets.js";
import { tipLayout } from "../robot/teleop/tip-layout.js";
import { closingOnError, type DriveOptions, listen } from "./connect.js";
import { loadRobot, openDriver } from "./drivers.js";

const sources = ["keyboard", "gamepad", "leader", "stdin"] as const;
export type Source = (typeof sources)[number];

export interface OperatorOptions extends Pick<DriveOptions, "input" | "python" | "report"> {
  /** By default "stdin": targets from `input` or from `setTargets`. The keyboard reads `input` too. */
  readonly source?: Source | undefined;
  /** The leader arm's own robot file: its path, or its contents. */
  readonly leader?: string | object | undefined;
  /** A driver of the caller's own, in place of the one that the leader's file names. It is closed at the end. */
  readonly leaderDriver?: Driver | undefined;
  /** The gamepad's device. By default /dev/input/js0. */
  readonly gamepad?: string | undefined;
  /** Start by moving the tool's tip: this site or body of the model, or with `true` the furthest one. */
  readonly tip?: string | boolean | undefined;
}

/** What a command adds to the operator's orders. */
export interface Duties {
  /** A line of input may be any of these words. A key or button presses the one of its name. */
  readonly words?: LineHandlers["words"];
  /** What the keys for those words do. */
  readonly legend?: string;
  /** Lines of input may set these. */
  readonly signals?: TaskSignals;
  /** Whether the end of `--source stdin`'s input leaves the run going. */
  readonly outlastsInput?: boolean;
}

export class Operator {
  readonly source: Source;
  readonly steering: Steering;
  readonly #options: OperatorOptions;
  readonly #keyboard: Keyboard | undefined;
  readonly #gamepad: Gamepad | undefined;

  /** Checks and opens the source. Nothing is read from it until `attach`. */
  static async open(robot: RobotFile, parts: LoopParts, options: OperatorOptions): Promise<Operator> {
    const { source = "stdin", input, leader, gamepad, tip } = options;
    if (!sources.includes(source)) throw new InputError(`There is no source "${source}". ${suggest(source, sources)}`);
    if ((source === "leader") !== (leader !== undefined)) {
      throw new InputError("--source leader and --leader FILE, the leader arm's own robot file, go together.");
    }
    if (gamepad !== undefined && source !== "gamepad") throw new InputError("--gamepad needs --source gamepad.");
    if (tip && source !== "keyboard" && source !== "gamepad") {
      throw new InputError("--tip needs --source keyboard or --source gamepad.");
    }
    if (source === "keyboard" && !input) throw new InputError("The keyboard needs an input, such as process.stdin.");
    return new Operator(robot, parts, options, leader === undefined ? null : await openLeader(robot, parts, options));
  }

  private constructor(robot: RobotFile, { clock }: LoopParts, options: OperatorOptions, leader: Leader | null) {
    const { source = "stdin", input, gamepad = "/dev/input/js0", report } = options;
    this.source = source;
    this.#options = options;
    const isTyped = source === "keyboard" || (source !== "stdin" && (input as { isTTY?: boolean })?.isTTY);
    this.#keyboard = isTyped ? new Keyboard(input!, clock) : undefined;
    this.#gamepad = source === "gamepad" ? new Gamepad(gamepad, clock, report) : undefined;
    const joystick = source === "keyboard" ? this.#keyboard : this.#gamepad;
    try {
      this.steering = leader ?? (joystick ? createJog(robot, joystick, options) : new Targets(robot.limits));
    } catch (error) {
      this.#gamepad?.close();
      throw error;
    }
  }

  setTargets(targets: Readonly<Record<string, unknown>>): void {
    if (this.steering instanceof Targets) this.steering.set(targets);
    else throw new InputError(`targets need --source stdin, and the source is ${this.source}.`);
  }

  /** Starts passing keys, buttons and lines of input to the session. */
  attach(session: Session, { words = {}, legend, signals, outlastsInput }: Duties = {}): void {
    const { input, report } = this.#options;
    const { steering } = this;
    const press = (button: Button): unknown => {
      if (button === "end") return session.end();
      if (button === "layout" && steering instanceof Jog) {
        steering.nextLayout();
        return report?.(steering.legend);
      }
      const order = orders.find((order) => order === button);
      return order ? session.order(order) : words[button]?.();
    };
    this.#keyboard?.listen(press);
    this.#gamepad?.listen(press);
    if (steering instanceof Jog) report?.(steering.legend);
    if (this.#gamepad) report?.("Hold the left bumper to move. The right one changes what the sticks move. B stops.");
    if (this.#keyboard) {
      const tab = steering instanceof Jog ? "Tab changes what moves. " : "";
      report?.(`${tab}Space stops, and Esc ends. ${legend ?? ""}`.trim());
    } else if (input) {
      const take = (message: Record<string, unknown>): void => this.#takeMessage(message, signals);
      void listen(input, session, take, { ...words, end: () => session.end() }).then(() => {
        if (steering instanceof Targets && !outlastsInput) steering.finish();
        session.noMoreOrders();
      });
    }
  }

  async close(): Promise<void> {
    this.#keyboard?.close();
    this.#gamepad?.close();
    if (this.steering instanceof Leader) await this.steering.close();
  }

  /** One line may hold both targets and signals. */
  #takeMessage(message: Record<string, unknown>, signals: TaskSignals | undefined): void {
    if (!signals?.outside.length) return this.setTargets(message);
    const { stamp, ...rest } = message;
    const isSignal = ([key]: [string, unknown]): boolean => signals.outside.some(({ name }) => name === key);
    const entries = Object.entries(rest);
    signals.set(Object.fromEntries(entries.filter(isSignal)), stamp);
    if (!entries.every(isSignal)) this.setTargets(Object.fromEntries(entries.filter((entry) => !isSignal(entry))));
  }
}

function createJog({ limits, modelPath }: RobotFile, joystick: Joystick, { tip }: OperatorOptions): Jog {
  const axisCount = joystick.axisNames.length;
  const name = typeof tip === "string" ? tip : undefined;
  const byTip = modelPath && (tip || !limits.base) ? tipLayout(limits, readModel(modelPath), axisCount, name) : null;
  if (tip && !byTip) throw new InputError('--tip needs a "model:" in which two or more position joints move the tip.');
  const others = [...baseLayouts(limits), ...jointLayouts(limits, axisCount)];
  return new Jog(limits, joystick, byTip ? others.toSpliced(tip ? 0 : others.length, 0, byTip) : others);
}

async function openLeader(robot: RobotFile, { mayMove }: LoopParts, options: OperatorOptions): Promise<Leader> {
  const leader = loadRobot(options.leader!);
  const sources = matchLeaderJoints(robot.limits, leader.limits);
  const driver = options.leaderDriver ?? (await openDriver(leader, options));
  // It must be limp to be moved by hand. Like all else that is sent, that waits for the operator's leave.
  if (mayMove) await closingOnError(driver, () => driver.release());
  return new Leader(robot.limits, driver, sources, options.report);
}
