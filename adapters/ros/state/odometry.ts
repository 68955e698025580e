import { fieldAt, headingOf, numberOf, stampOf, types } from "../messages.js";
import { odometrySignals, type RosSettings } from "../settings.js";
import { frozenStamps, type Inbox, type Source, Stamps } from "./source.js";

/** How far a pose may move between two messages, beyond what the base's speed explains. */
const slackMetres = 0.1;
const slackRadians = 0.25;

interface Sample {
  readonly seconds: number;
  readonly x: number;
  readonly y: number;
  readonly heading: number;
  readonly linear: number;
  readonly angular: number;
}

/** Gives the base's pose and speeds, and measures the two joints of a base that takes a twist. */
export class Odometry implements Source {
  readonly type = types.odometry;
  isAwaited = true;
  shortfall: string | undefined;
  readonly #settings: RosSettings;
  readonly #inbox: Inbox;
  readonly #stamps = new Stamps();
  readonly #travel = [0, 0];
  #last: Sample | undefined;

  constructor(
    readonly topic: string,
    settings: RosSettings,
    inbox: Inbox,
  ) {
    this.#settings = settings;
    this.#inbox = inbox;
  }

  receive(message: unknown): void {
    const stampSeconds = this.#inbox.time(stampOf(message));
    const pose = fieldAt(message, "pose", "pose");
    const twist = fieldAt(message, "twist", "twist");
    const sample: Sample = {
      seconds: stampSeconds || performance.now() / 1000,
      x: numberOf(fieldAt(pose, "position", "x")),
      y: numberOf(fieldAt(pose, "position", "y")),
      heading: headingOf(fieldAt(pose, "orientation")),
      linear: numberOf(fieldAt(twist, "linear", "x")),
      angular: numberOf(fieldAt(twist, "angular", "z")),
    };
    if (Object.values(sample).some(Number.isNaN)) this.shortfall = `${this.topic} gives no valid pose and twist.`;
    else if (this.#stamps.advances(stampSeconds)) this.#take(sample);
    else this.shortfall = frozenStamps(this.topic);
  }

  #take(sample: Sample): void {
    const last = this.#last ?? sample;
    const seconds = Math.max(0, sample.seconds - last.seconds);
    this.#last = sample;
    this.isAwaited = false;
    this.#watchForJump(last, sample, seconds);
    this.#inbox.signal(odometrySignals.pose, [sample.x, sample.y, sample.heading]);
    this.#inbox.signal(odometrySignals.velocity, [sample.linear, sample.angular]);

    const { twist } = this.#settings;
    twist?.toJoints(sample.linear, sample.angular).forEach((speed, side) => {
      this.#travel[side] += speed * seconds;
      this.#inbox.joint(twist.joints[side], this.#travel[side], speed, NaN);
    });
  }

  /** After a jump, the fence and the goal are no longer where they were in the room. */
  #watchForJump(last: Sample, sample: Sample, seconds: number): void {
    const { linearVelocity = 0, angularVelocity = 0 } = this.#settings.limits.base ?? {};
    const metres = Math.hypot(sample.x - last.x, sample.y - last.y);
    const radians = Math.acos(Math.cos(sample.heading - last.heading));
    const mostMetres = slackMetres + seconds * Math.max(linearVelocity, Math.abs(last.linear));
    const mostRadians = slackRadians + seconds * Math.max(angularVelocity, Math.abs(last.angular));
    if (metres <= mostMetres && radians <= mostRadians) return;
    const jump = `${metres.toFixed(2)} m and ${radians.toFixed(2)} rad in ${seconds.toFixed(3)} s`;
    this.#inbox.alert(`the odometry on ${this.topic} jumped by ${jump}. Check where the base is before re-arming.`);
  }
}
