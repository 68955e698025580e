import {
  createRobotState,
  type Driver,
  type DriverFault,
  type DriverSpec,
  type Quantity,
  type RobotState,
  type SafeCommand,
} from "../../../src/core/driver.js";
import { jointModes } from "../../../src/core/limits.js";
import type { Reporter } from "../../../src/core/reporter.js";
import type { Connect } from "../link.js";
import { attempts, budgetReads, type ReadBudget } from "../timing.js";
import { idsOf, listIds, type Patience, ServoBus } from "./bus.js";
import { findCalibration } from "./calibration-file.js";
import { goalRegister, watchdogTripped } from "./family.js";
import { describeAbsence, takeInventory } from "./inventory.js";
import { Readings } from "./readings.js";
import { joinServos, type ServoJoint } from "./servo-joint.js";
import type { BusSettings } from "./settings.js";
import { turnTorqueOff, turnTorqueOn } from "./torque.js";

/** A servo unheard for this long may have restarted, or tripped its watchdog. */
const suspectAfterSeconds = 0.1;

/** Whether goals go to a servo. A lost one gets none until the next `enable`, or it would snap to them on its return. */
type Output = "off" | "on" | "lost";

class ServoDriver implements Driver {
  readonly spec: DriverSpec;
  readonly state: RobotState;
  readonly #bus: ServoBus;
  readonly #settings: BusSettings;
  readonly #joints: readonly ServoJoint[];
  readonly #readings: Readings;
  readonly #budget: ReadBudget;
  readonly #report: Reporter | undefined;
  readonly #outputs: Output[];
  /** Joints whose torque and watchdog are to be checked. */
  readonly #suspects = new Set<number>();

  constructor(
    bus: ServoBus,
    settings: BusSettings,
    joints: readonly ServoJoint[],
    readings: Readings,
    budget: ReadBudget,
    report?: Reporter,
  ) {
    this.#bus = bus;
    this.#settings = settings;
    this.#joints = joints;
    this.#readings = readings;
    this.#budget = budget;
    this.#report = report;
    this.#outputs = joints.map(() => "off");
    const measures: Quantity[] = ["position", "velocity", "temperature"];
    if (joints.every(({ servo }) => servo.model.stallLoad)) measures.push("load");
    if (joints.every(({ servo }) => servo.model.stallTorque)) measures.push("effort");
    this.spec = {
      type: bus.family.name,
      physical: true,
      measures,
      commandTimeoutSeconds: settings.watchdogSeconds,
      uncalibrated: joints.some(({ calibration }) => !calibration),
    };
    this.state = createRobotState(joints.length);
  }

  async read(nowSeconds: number): Promise<void> {
    await this.#readings.refresh(this.#patience());
    for (let index = 0; index < this.#joints.length; index++) {
      if (this.#readings.all[index].fresh) this.#record(index, nowSeconds);
    }
    const silence = this.#silence(nowSeconds);
    const restart = this.#suspects.size > 0 ? await this.#checkSuspects() : null;
    this.state.fault = silence ?? this.#trouble() ?? restart;
  }

  async enable(command: SafeCommand): Promise<void> {
    await turnTorqueOn(this.#bus, this.#joints, Array.from(command.values), this.#settings.watchdogSeconds);
    this.#outputs.fill("on");
  }

  write(command: SafeCommand): void {
    for (const mode of jointModes) {
      const ids: number[] = [];
      const goals: number[] = [];
      this.#joints.forEach((joint, index) => {
        const output = this.#outputs[index];
        // A wheel that has stopped answering may still hear, so it is told to stop.
        if (joint.limits.mode !== mode || output === "off" || (output === "lost" && mode === "position")) return;
        ids.push(joint.id);
        goals.push(output === "on" ? joint.goalFor(command.values[index]) : 0);
      });
      if (ids.length > 0) this.#bus.write(goalRegister(this.#bus.family, mode), ids, goals);
    }
  }

  async release(): Promise<void> {
    await this.#windDown().catch(() => {});
    await turnTorqueOff(this.#bus, idsOf(this.#joints));
  }

  async close(): Promise<void> {
    const { link, errorCounts } = this.#bus;
    await this.#windDown().catch((error: Error) => this.#report?.(`Could not confirm the stop. ${error.message}`));
    await link.close();
    const counts = [...errorCounts].map(([id, count]) => `${count} from id ${id}`);
    errorCounts.clear();
    if (counts.length > 0) this.#report?.(`Replies that were missing, late or damaged: ${counts.join(", ")}.`);
  }

  /** Zeroes speeds and currents, and only then the watchdog, which would otherwise trip and refuse the next program. */
  async #windDown(): Promise<void> {
    const { family } = this.#bus;
    const driven = this.#joints.filter((_, index) => this.#outputs[index] !== "off");
    this.#outputs.fill("off");
    for (const mode of ["velocity", "effort"] as const) {
      const ids = idsOf(driven.filter(({ limits }) => limits.mode === mode));
      if (ids.length > 0) await this.#bus.set(goalRegister(family, mode), ids, 0);
    }
    if (family.registers.watchdog) await this.#bus.set(family.registers.watchdog, idsOf(driven), 0);
  }

  #patience(): Patience {
    const { attemptSeconds, totalSeconds } = this.#budget;
    return {
      attemptSeconds: Array<number>(attempts).fill(attemptSeconds),
      deadlineSeconds: this.#bus.link.nowSeconds() + totalSeconds,
    };
  }

  #record(index: number, nowSeconds: number): void {
    const { state } = this;
    const joint = this.#joints[index];
    const reading = this.#readings.all[index];
    const unheardSeconds = nowSeconds - state.stampSeconds[index];
    const isSuspect =
      unheardSeconds >= Math.min(suspectAfterSeconds, 0.75 * (this.#settings.watchdogSeconds ?? Infinity));
    if (isSuspect && this.#outputs[index] === "on") this.#suspects.add(index);
    state.position[index] = joint.followAngle(reading.position);
    state.velocity[index] = joint.speedAt(reading.velocity);
    state.load[index] = joint.loadAt(reading.load);
    state.effort[index] = state.load[index] * (joint.servo.model.stallTorque ?? NaN);
    state.temperature[index] = reading.temperature;
    state.stampSeconds[index] = nowSeconds;
  }

  /** This comes just before the gate's own rule for stale state would, since only here are the ids known. */
  #silence(nowSeconds: number): DriverFault | null {
    const { staleSeconds, rate } = this.#settings;
    const wasDriving = this.#outputs.includes("on");
    const silent = this.#joints.filter((_, index) => {
      const isOld = nowSeconds - this.state.stampSeconds[index] > staleSeconds - 0.5 / rate;
      const isSilent = this.#bus.link.lost !== null || (isOld && this.#readings.all[index].missesInRow > 1);
      if (isSilent && this.#outputs[index] === "on") this.#outputs[index] = "lost";
      return isSilent;
    });
    if (silent.length === 0) return null;
    // An adapter that has hung would send the goals that it holds when it wakes.
    if (wasDriving && silent.length === this.#joints.length) this.#bus.link.dropUnsent();
    const message = `stale state. ${describeAbsence(this.#bus, idsOf(this.#joints), idsOf(silent))}`;
    return { joint: silent[0].limits.name, message };
  }

  #trouble(): DriverFault | null {
    for (let index = 0; index < this.#joints.length; index++) {
      const trouble = this.#readings.troubleOf(index);
      const { id, limits } = this.#joints[index];
      if (trouble) return { joint: limits.name, message: `servo ${id} reports ${trouble}.` };
    }
    return null;
  }

  /** A servo that restarted, or whose watchdog tripped, ignores goals and gives no sign of it. */
  async #checkSuspects(): Promise<DriverFault | null> {
    const { torque, watchdog } = this.#bus.family.registers;
    const indices = [...this.#suspects];
    const ids = indices.map((index) => this.#joints[index].id);
    const torques = await this.#bus.tryRead(torque, ids, this.#patience());
    const watchdogs = watchdog ? await this.#bus.tryRead(watchdog, ids, this.#patience()) : [];
    const deaf = indices.filter((index, at) => {
      if (torques[at] !== null && watchdogs[at] !== null) this.#suspects.delete(index);
      return this.#outputs[index] === "on" && (torques[at] === 0 || watchdogs[at] === watchdogTripped);
    });
    if (deaf.length === 0) return null;
    for (const index of deaf) this.#outputs[index] = "lost";
    const joints = deaf.map((index) => this.#joints[index]);
    const message = torques.includes(0)
      ? `${listIds(idsOf(joints))} lost torque, as after a dip in the power. Check the supply, then arm again.`
      : `the bus watchdog of ${listIds(idsOf(joints))} tripped, because commands paused. Arm again.`;
    return { joint: joints[0].limits.name, message };
  }
}

/** Finds the servos, checks them against the calibration and the rate, and writes nothing. */
export async function openServoDriver(settings: BusSettings, connect: Connect, report?: Reporter): Promise<Driver> {
  const { family, joints, port, baud, rate } = settings;
  const calibration = findCalibration(settings);
  const bus = new ServoBus(await connect(port, baud), family);
  try {
    const servos = await takeInventory(bus, idsOf(joints));
    const servoJoints = joinServos(settings, servos, calibration);
    for (const joint of servoJoints) {
      const shortfall = joint.shortfall();
      if (shortfall) report?.(`Warning: ${shortfall}`);
    }
    const readings = new Readings(bus, servos);
    return new ServoDriver(bus, settings, servoJoints, readings, await budgetReads(readings.cycle, rate), report);
  } catch (error) {
    await bus.link.close();
    throw error;
  }
}
