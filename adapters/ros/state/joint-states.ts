import { suggest } from "../../../src/config/nearest.js";
import type { JointLimits } from "../../../src/core/limits.js";
import { field, listOf, numberOf, stampOf, types } from "../messages.js";
import { frozenStamps, type Inbox, type Source, Stamps } from "./source.js";

interface Watched {
  readonly index: number;
  readonly name: string;
  /** A wheel may give its speed alone. */
  readonly needsPosition: boolean;
  readonly stamps: Stamps;
  heard: "never" | "invalid" | "once" | "live";
}

const mostOtherNames = 100;

/** An array that is not as long as `name` cannot be matched to the names. */
function column(message: unknown, key: string, length: number): readonly unknown[] {
  const values = listOf(field(message, key));
  return values.length === length ? values : [];
}

/** Matches joints by name in every message, since order varies and several nodes may share the topic. */
export class JointStates implements Source {
  readonly type = types.jointState;
  /** With room for only one message, a node that publishes just before another would never be heard. */
  readonly queueLength: number;
  readonly #inbox: Inbox;
  readonly #joints = new Map<unknown, Watched>();
  readonly #otherNames = new Set<string>();

  constructor(
    readonly topic: string,
    joints: ReadonlyMap<number, JointLimits>,
    inbox: Inbox,
  ) {
    this.queueLength = joints.size;
    this.#inbox = inbox;
    for (const [index, { name, mode, position }] of joints) {
      const needsPosition = mode !== "velocity" || position !== "continuous";
      this.#joints.set(name, { index, name, needsPosition, stamps: new Stamps(), heard: "never" });
    }
  }

  get isAwaited(): boolean {
    return this.#firstAwaited() !== undefined;
  }

  get shortfall(): string | undefined {
    const joint = this.#firstAwaited();
    if (!joint) return undefined;
    const { topic } = this;
    if (joint.heard === "invalid") return `${topic} gives no valid position for joint "${joint.name}".`;
    if (joint.heard === "once") return frozenStamps(topic);
    const missing = `${topic} does not carry joint "${joint.name}".`;
    if (this.#otherNames.size > 0) return `${missing} ${suggest(joint.name, [...this.#otherNames])}`;
    return [...this.#joints.values()].some(({ heard }) => heard !== "never") ? missing : undefined;
  }

  receive(message: unknown): void {
    const seconds = this.#inbox.time(stampOf(message));
    const names = listOf(field(message, "name"));
    const positions = column(message, "position", names.length);
    const velocities = column(message, "velocity", names.length);
    const efforts = column(message, "effort", names.length);
    for (let at = 0; at < names.length; at++) {
      const joint = this.#joints.get(names[at]);
      if (!joint) {
        if (this.#otherNames.size < mostOtherNames) this.#otherNames.add(String(names[at]));
        continue;
      }
      const position = numberOf(positions[at]);
      const velocity = numberOf(velocities[at]);
      const isValid = !Number.isNaN(position) || (!joint.needsPosition && !Number.isNaN(velocity));
      if (isValid && joint.stamps.advances(seconds)) {
        this.#inbox.joint(joint.index, position, velocity, numberOf(efforts[at]));
        joint.heard = "live";
      } else if (joint.heard !== "live") joint.heard = isValid ? "once" : "invalid";
    }
  }

  #firstAwaited(): Watched | undefined {
    return [...this.#joints.values()].find(({ heard }) => heard !== "live");
  }
}
