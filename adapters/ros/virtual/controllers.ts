import { commandTopicOf } from "../commands/outputs.js";
import { field, fieldAt, listOf, numberOf, parentOf, secondsOf } from "../messages.js";
import type { CommandSettings, RosSettings } from "../settings.js";
import type { VirtualBridge } from "./bridge.js";

interface Waypoint {
  readonly seconds: number;
  readonly values: readonly number[];
}

const goalStatus = { succeeded: 4, canceled: 5 } as const;
const gripperTolerance = 0.01;
const gripperStallSeconds = 1;

/** One ros2_control controller: it turns the messages on its topic into a setpoint for each of its joints. */
export class VirtualController {
  readonly node: string;
  isActive = true;
  /** After this long without a command, speeds and efforts go to zero. */
  timeoutSeconds: number;
  readonly #settings: RosSettings;
  readonly #setpoints: Float64Array;
  /** Where the setpoints were when the last command came, and then where it sends them. */
  #path: Waypoint[] = [];
  #sinceSeconds = 0;
  #endGoal: ((status: number, result: object) => void) | undefined;

  /** `setpoints` has an entry for every joint of the robot. */
  constructor(
    readonly command: CommandSettings,
    settings: RosSettings,
    setpoints: Float64Array,
    bridge: VirtualBridge,
  ) {
    this.node = parentOf(command.topic) || "/robot";
    this.timeoutSeconds = "joints" in command ? Infinity : 0.5;
    this.#settings = settings;
    this.#setpoints = setpoints;
    if (command.kind === "gripper" && bridge.version === 2) {
      bridge.actions.set(command.topic, (goal, end) => {
        this.#receive({ goal });
        this.#endGoal?.(goalStatus.canceled, {});
        this.#endGoal = end;
      });
    } else {
      const { topic, type } = commandTopicOf(command);
      bridge.topic(topic, type).listener = { node: this.node, receive: (message) => this.#receive(message) };
    }
  }

  forget(): void {
    this.#path = [];
  }

  /** Moves the setpoints on by `seconds`. `position` is where every joint of the robot is. */
  advance(seconds: number, position: Float64Array): void {
    const { indices, mode } = this.command;
    const since = (this.#sinceSeconds += seconds);
    if (this.#path.length === 0) return;
    const to = this.#path.find((point) => point.seconds > since) ?? this.#path.at(-1)!;
    const from = this.#path.findLast((point) => point.seconds <= since)!;
    const share = to === from ? 1 : (since - from.seconds) / (to.seconds - from.seconds);
    const hasLapsed = mode !== "position" && since > this.timeoutSeconds;
    indices.forEach((joint, at) => {
      this.#setpoints[joint] = hasLapsed ? 0 : from.values[at] * (1 - share) + to.values[at] * share;
    });

    if (!this.#endGoal) return;
    const reached_goal = Math.abs(position[indices[0]] - to.values[0]) < gripperTolerance;
    if (!reached_goal && since < gripperStallSeconds) return;
    const isParallel = this.command.kind === "gripper" && this.command.parallel;
    const place = isParallel ? { state: { position: [position[indices[0]]] } } : { position: position[indices[0]] };
    this.#endGoal(goalStatus.succeeded, { ...place, stalled: !reached_goal, reached_goal });
    this.#endGoal = undefined;
  }

  #receive(message: unknown): void {
    if (!this.isActive) return;
    const { indices } = this.command;
    const points = this.#decode(message);
    const isValid = ({ seconds, values }: Waypoint): boolean =>
      seconds >= 0 && values.length === indices.length && values.every(Number.isFinite);
    if (points.length === 0 || !points.every(isValid)) {
      throw new Error(`expected a finite number for each of its ${indices.length} joints`);
    }
    this.#path = [{ seconds: 0, values: indices.map((joint) => this.#setpoints[joint]) }, ...points];
    this.#sinceSeconds = 0;
  }

  #decode(message: unknown): Waypoint[] {
    const { command } = this;
    const now = (values: readonly unknown[]): Waypoint[] => [{ seconds: 0, values: values.map(numberOf) }];
    const byName = (joints: readonly string[], key: string, values: unknown): number[] =>
      joints.map((name) => numberOf(field(values, listOf(field(message, key)).indexOf(name))));
    switch (command.kind) {
      case "forward":
        return now(listOf(field(message, "data")));
      case "jointState":
        return now(byName(command.joints, "name", field(message, command.mode)));
      case "gripper":
        return now([fieldAt(message, "goal", "command", "position", ...(command.parallel ? [0] : []))]);
      case "trajectory":
        return listOf(field(message, "points")).map((point) => ({
          seconds: secondsOf(field(point, "time_from_start")),
          values: byName(command.joints, "joint_names", field(point, "positions")),
        }));
      default: {
        const twist = command.kind === "twist" ? message : field(message, "twist");
        const speed = (...path: string[]): number => numberOf(fieldAt(twist, ...path) ?? 0);
        return now(this.#settings.twist!.toJoints(speed("linear", "x"), speed("angular", "z")));
      }
    }
  }
}
