import { setTimeout as sleep } from "node:timers/promises";
import type { DriverOptions } from "../../src/config/driver-setup.js";
import type { Clock } from "../../src/core/clock.js";
import {
  createRobotState,
  type Driver,
  type DriverSpec,
  type LoopStatus,
  type RobotState,
  type SafeCommand,
} from "../../src/core/driver.js";
import { ReinsError } from "../../src/core/errors.js";
import { jointModes } from "../../src/core/limits.js";
import { diagnosticsOf } from "./commands/diagnostics.js";
import { openOutput, type Output } from "./commands/outputs.js";
import { Rivals } from "./commands/rivals.js";
import { Connection } from "./link/connection.js";
import { Link } from "./link/link.js";
import { idlePatienceSeconds } from "./link/transport.js";
import { field, timeMessage, types } from "./messages.js";
import { odometrySignals, type RosSettings } from "./settings.js";
import { JointStates } from "./state/joint-states.js";
import { NetworkClock } from "./state/network-clock.js";
import { Odometry } from "./state/odometry.js";
import { signalSize, SignalSource, stopSource } from "./state/signals.js";
import { SimulatedClock } from "./state/simulated-clock.js";
import { Inbox, type Source } from "./state/source.js";

const diagnosticsSeconds = 1;
const resetTimeoutSeconds = 60;
/** For state from before a reset to drain out of the bridge. */
const resetSettleSeconds = 0.25;

/** A ROS 1 or ROS 2 robot, through rosbridge. Its output is "off" when nothing is published to its controllers. */
export class RosDriver implements Driver {
  readonly state: RobotState;
  readonly clock: Clock;
  readonly reset: (() => Promise<void>) | undefined;

  readonly #settings: RosSettings;
  readonly #simulated: SimulatedClock | undefined;
  readonly #inbox: Inbox;
  readonly #link: Link;
  #outputs: Output[] = [];
  #outputsClosed: Promise<unknown> = Promise.resolve();
  #rivals: Rivals | undefined;
  #isEnabled = false;
  /** Stopped and at rest: zeros would only keep twist_mux from handing over. */
  #hasYielded = false;
  /** The outputs whose last command was a speed or an effort of zero. */
  readonly #zeroed = new WeakSet<Output>();
  #nowSeconds = 0;
  /** Null until the first arming, since a run that is not armed publishes nothing. */
  #shown: { readonly status: string; readonly seconds: number } | null = null;

  static async open(settings: RosSettings, options: DriverOptions): Promise<RosDriver> {
    const driver = new RosDriver(settings, options);
    await driver.#link.open();
    return driver;
  }

  private constructor(settings: RosSettings, { report }: DriverOptions) {
    const { limits, signals, odometry, clock, reset } = settings;
    this.state = createRobotState(limits.joints.length, {
      ...Object.fromEntries(Object.entries(signals).map(([name, signal]) => [name, signalSize(signal)])),
      ...(odometry && { [odometrySignals.pose]: 3, [odometrySignals.velocity]: 2 }),
    });
    this.#simulated = clock ? new SimulatedClock(settings.startupSeconds) : undefined;
    this.clock = this.#simulated ?? new NetworkClock();
    this.reset = reset ? () => this.#callReset(reset) : undefined;
    this.#settings = settings;
    this.#inbox = new Inbox(this.state, settings.version);
    this.#link = new Link(
      settings,
      { createSources: this.#createSources, attach: this.#attach, lost: this.#lost },
      report,
    );
  }

  get spec(): DriverSpec {
    const measures = jointModes.filter((quantity) => this.#inbox.has(quantity));
    // Forward controllers keep their last command for ever, so only the robot file can vouch for a timeout.
    return { type: "ros", physical: true, measures, commandTimeoutSeconds: null };
  }

  /** Why no command can be sent, or null if one can. */
  get linkProblem(): string | null {
    return this.#link.problem;
  }

  read(nowSeconds: number): void {
    this.#nowSeconds = nowSeconds;
    this.#inbox.deliver(nowSeconds, this.#link.problem);
  }

  async enable(command: SafeCommand): Promise<void> {
    if (this.#link.problem !== null) return;
    const rivalry = this.#rivals?.problem;
    if (rivalry) return this.#inbox.alert(rivalry);
    this.#rivals?.stopListening();
    this.#setEnabled(true);
    this.#hasYielded = false;
    for (const output of this.#outputs) output.rewind?.();
    this.#shown ??= { status: "", seconds: -Infinity };
    this.write(command);
  }

  write({ values }: SafeCommand): void {
    if (!this.#isEnabled) return;
    for (const output of this.#outputs) {
      const share = output.command.indices.map((index) => values[index]);
      this.#send(output, share);
    }
  }

  show(loop: LoopStatus): void {
    const { status, atRest } = loop.gate;
    const { diagnostics, limits } = this.#settings;
    const shown = this.#shown;
    this.#hasYielded = status === "stopped" && atRest;
    if (!diagnostics || !shown || this.#link.problem !== null) return;
    if (status === shown.status && this.#nowSeconds - shown.seconds < diagnosticsSeconds) return;
    this.#shown = { status, seconds: this.#nowSeconds };
    this.#link.connection?.publish(diagnostics, { header: this.#header(""), status: diagnosticsOf(limits.name, loop) });
  }

  /** Zeroes speeds and efforts, and publishes no more. Position controllers go on holding. */
  async release(): Promise<void> {
    for (const output of this.#outputs) {
      const zeros = output.command.indices.map(() => 0);
      if (output.command.mode !== "position") this.#send(output, zeros);
    }
    this.#setEnabled(false);
  }

  async close(): Promise<void> {
    if (this.#isEnabled) await this.release();
    await this.#link.close();
    await this.#outputsClosed;
    this.#simulated?.close();
  }

  #send(output: Output, values: number[]): void {
    if (output.command.mode !== "position") {
      if (values.some(Boolean)) this.#zeroed.delete(output);
      else if (this.#hasYielded && this.#zeroed.has(output)) return;
      else this.#zeroed.add(output);
    }
    output.send(values);
  }

  #setEnabled(isEnabled: boolean): void {
    const { staleSeconds = 0, rate } = this.#settings.limits;
    this.#isEnabled = isEnabled;
    // Commands that are held up must be thrown away, about when the gate gives up on the state.
    this.#link.connection?.setPatience(isEnabled ? Math.max(0.3, staleSeconds, 5 / rate) : idlePatienceSeconds);
  }

  /** Unstamped, the bridge stamps it, so this machine's clock does not matter. But it may not keep simulated time. */
  readonly #header = (frame_id: string): object => {
    return this.#simulated
      ? { frame_id, stamp: timeMessage(this.#simulated.simulatedSeconds, this.#inbox.version) }
      : { frame_id };
  };

  readonly #createSources = (): Source[] => {
    const { limits, state, odometry, twist, signals, stop, clock } = this.#settings;
    const inbox = this.#inbox;
    const joints = new Map([...limits.joints.entries()].filter(([index]) => !twist?.joints.includes(index)));
    return [
      stop && stopSource(stop, inbox),
      clock && this.#simulated?.source(clock, inbox),
      odometry && new Odometry(odometry, this.#settings, inbox),
      ...Object.entries(signals).map(([name, signal]) => new SignalSource(name, signal, inbox)),
      joints.size > 0 && new JointStates(state, joints, inbox),
    ].filter((source) => typeof source === "object");
  };

  readonly #attach = async (connection: Connection): Promise<void> => {
    const settings = this.#settings;
    const context = { settings, connection, version: this.#inbox.version, header: this.#header };
    this.#rivals = new Rivals(connection, settings.commands);
    for (const command of settings.commands) {
      const output = await openOutput(command, context);
      if (connection.isOpen) this.#outputs.push(output);
      else await output.close?.();
    }
    if (settings.diagnostics) connection.advertise(settings.diagnostics, types.diagnostics);
  };

  readonly #lost = (message: string): void => {
    this.#isEnabled = false;
    this.#outputsClosed = Promise.all(this.#outputs.splice(0).map(async (output) => output.close?.()));
    this.#inbox.alert(message);
  };

  async #callReset(service: string): Promise<void> {
    // A reset may move the robot, so what forbids arming forbids it too.
    const problem = this.#link.problem ?? this.#inbox.standingFault ?? this.#rivals?.problem;
    if (problem) throw new ReinsError(`The robot was not reset: ${problem}`);
    const answer = await Connection.borrow(this.#settings.url, (own) => own.call(service, {}, resetTimeoutSeconds));
    if (field(answer, "success") === false) {
      throw new ReinsError(`${service} refused to reset the robot: ${JSON.stringify(field(answer, "message"))}`);
    }
    await sleep(resetSettleSeconds * 1000);
  }
}
