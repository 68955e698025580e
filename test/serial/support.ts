import { openServoDriver } from "../../adapters/serial/servos/driver.js";
import { IdealMechanism, Shaft } from "../../adapters/serial/virtual/mechanism.js";
import { prepareFault } from "../../adapters/serial/virtual/faults.js";
import { VirtualRobot } from "../../adapters/serial/virtual/robot.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { servoSettingsOf } from "../../src/workflows/servo-settings.js";
import { startTeleoperation } from "../../src/workflows/teleoperate.js";
import { scratchFolder } from "../support/cli.js";

export const bytesOf = (hex) => Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex"));

const stepSeconds = 0.004;

/** A Link to a virtual device, and the Clock that both live on. Time jumps, so nothing depends on the machine's load. */
export class Wire {
  name = "the wire";
  baud = 1_000_000;
  lost = null;
  seconds = 0;
  /** What the host has sent, each with its time. */
  sent = [];
  drops = 0;
  #steppedSeconds = 0;
  #events = [];

  constructor(
    readonly device,
    readonly advance = (_seconds) => {},
  ) {}

  connect = async (_port, baud) => Object.assign(this, { baud });
  now = () => this.seconds;
  nowSeconds = this.now;
  setBaud = async (baud) => void (this.baud = baud);
  dropUnsent = () => this.drops++;
  sleep = () => {};
  close = async () => {};
  plug = () => (this.lost = null);
  unplug = () => (this.lost = "it was unplugged");

  send(bytes) {
    if (this.lost !== null) return;
    this.sent.push({ seconds: this.seconds, bytes: Uint8Array.from(bytes) });
    this.device.receive(bytes, this.seconds, this.baud);
  }

  take() {
    return this.device.transmit(this.seconds);
  }

  async wait(deadlineSeconds) {
    this.passTo(Math.min(deadlineSeconds, this.device.nextSeconds));
  }

  wakeAt(seconds, wake) {
    setImmediate(() => {
      this.passTo(seconds);
      wake();
    });
  }

  after(seconds, happen) {
    this.#events.push({ seconds: this.seconds + seconds, happen });
  }

  passTo(seconds) {
    while (this.#steppedSeconds + stepSeconds <= seconds) {
      this.#steppedSeconds += stepSeconds;
      this.seconds = Math.max(this.seconds, this.#steppedSeconds);
      const due = this.#events.filter((event) => event.seconds <= this.seconds);
      this.#events = this.#events.filter((event) => !due.includes(event));
      for (const { happen } of due) happen();
      this.advance(stepSeconds);
    }
    this.seconds = Math.max(this.seconds, seconds);
  }
}

export const shoulder = { name: "shoulder", id: 1, position: [-1.5, 1.5], velocity: 1, acceleration: 8 };
export const elbow = { name: "elbow", id: 2, position: [-1, 1.2], velocity: 2, acceleration: 8 };
export const wheel = { name: "wheel", id: 3, mode: "velocity", position: "continuous", velocity: 4, acceleration: 20 };

/** Virtual servos on weightless joints, behind a `Wire`. */
export class ServoRig {
  reports = [];

  /** `robot` is a robot file's path, or keys to change in a two-joint one. */
  constructor(type, robot = {}, { angles = [], stops = [], ...options } = {}) {
    const driver = { type, port: "/", baud: 1_000_000, ...robot.driver };
    this.file =
      typeof robot === "string" ? robot : { name: "arm", rate: 50, joints: [shoulder, elbow], ...robot, driver };
    const { family, joints } = servoSettingsOf(loadRobot(this.file));
    this.shafts = joints.map((joint, at) => new Shaft(angles[at] ?? 0, stops[at] ?? joint.stops ?? undefined));
    this.virtual = new VirtualRobot(family, joints, new IdealMechanism(this.shafts), options);
    this.servos = this.virtual.bus.servos;
    this.wire = new Wire(this.virtual.bus, (seconds) => void this.virtual.advance(seconds));
  }

  report = (line) => void this.reports.push(line);

  open() {
    return openServoDriver(servoSettingsOf(loadRobot(this.file)), this.wire.connect, this.report);
  }

  fault(line, afterSeconds = 0) {
    const happen = prepareFault(line, this.virtual, this.wire);
    this.wire.after(afterSeconds, happen);
    if (afterSeconds === 0) this.wire.passTo(this.wire.seconds + 2 * stepSeconds);
  }

  /** An unsigned register, by the maker's address. */
  register(servo, address, size) {
    return Buffer.from(this.servos[servo].read(address, size)).readUIntLE(0, size);
  }

  async start(targets, options = {}) {
    const { file: robot, wire: clock, report } = this;
    const driver = await this.open();
    const faultFolder = scratchFolder();
    const teleoperation = await startTeleoperation({
      robot,
      driver,
      clock,
      report,
      arm: true,
      faultFolder,
      ...options,
    });
    teleoperation.setTargets(targets);
    return teleoperation;
  }

  async drive(targets, durationSeconds, options = {}) {
    const teleoperation = await this.start(targets, { durationSeconds, ...options });
    // A wheel's target lapses unless it is repeated.
    for (let seconds = 0.1; seconds < durationSeconds; seconds += 0.1) {
      this.wire.after(seconds, () => teleoperation.setTargets(targets));
    }
    return teleoperation.finished;
  }
}
