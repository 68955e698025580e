// Measures the command timeout that a robot file claims: drives slowly, falls silent, and times the stop.
import { openExclusively } from "../../adapters/ros/exclusive.js";
import type { CommandSettings, RosSettings } from "../../adapters/ros/settings.js";
import { twistMapOf } from "../../adapters/ros/twist.js";
import type { Driver, RobotState } from "../core/driver.js";
import type { Limits } from "../core/limits.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import type { Controller, Controls, Wish } from "../robot/loop/controller.js";
import { Session } from "../robot/loop/session.js";
import { thresholdsOf, timingOf } from "../safety/defaults.js";
import { connect } from "./connect.js";
import type { Diagnosis, DoctorOptions } from "./doctor.js";

const runUpSeconds = 1;
/** How long past the claim the robot is watched, so that a wrong claim can be told from no timeout at all. */
const overtimeSeconds = 1;
const mostTurnRate = 0.5;

/** A base turns on the spot. A joint heads for its farther bound, and can use only half of the way there. */
function testSpeeds(limits: Limits, command: CommandSettings, state: RobotState, seconds: number): number[] {
  const speeds = limits.joints.map(() => 0);
  const base = limits.base && twistMapOf(limits.base.drive, limits.joints);
  if (base?.joints.some((joint) => command.indices.includes(joint))) {
    const turn = base.toJoints(0, Math.min(mostTurnRate, limits.base!.angularVelocity / 4));
    base.joints.forEach((joint, side) => (speeds[joint] = turn[side]));
    return speeds;
  }
  const [at] = command.indices;
  const joint = limits.joints[at];
  const ways = joint.position === "continuous" ? [0, Infinity] : joint.position.map((end) => end - state.position[at]);
  const way = ways[0] + ways[1] > 0 ? ways[1] : ways[0];
  return speeds.with(at, Math.sign(way) * Math.min(thresholdsOf(joint).slowSpeed, Math.abs(way) / 2 / seconds));
}

/** The gate watches throughout. Only its commands are held back, and not once it stops or changes them. */
class TimeoutProbe implements Controller {
  /** From the last command until half speed. Infinity if the robot ran on, and NaN if it never got going. */
  measuredSeconds = NaN;
  /** Whether this tick's command is to be held back. */
  withholds = false;
  readonly #limits: Limits;
  readonly #command: CommandSettings;
  readonly #patienceSeconds: number;
  #speeds: number[] = [];
  #joint = 0;
  #startSeconds = NaN;
  #lastSentSeconds = NaN;
  #cruise: { readonly commanded: number; readonly measured: number } | undefined;

  constructor(limits: Limits, command: CommandSettings, patienceSeconds: number) {
    this.#limits = limits;
    this.#command = command;
    this.#patienceSeconds = patienceSeconds;
  }

  want(state: RobotState, nowSeconds: number, { command }: Controls): Wish {
    if (Number.isNaN(this.#startSeconds)) {
      this.#startSeconds = nowSeconds;
      this.#speeds = testSpeeds(this.#limits, this.#command, state, runUpSeconds + this.#patienceSeconds);
      this.#joint = this.#command.indices.find((joint) => this.#speeds[joint] !== 0)!;
    }
    const commanded = command.values[this.#joint] / this.#speeds[this.#joint];
    const measured = state.velocity[this.#joint] / this.#speeds[this.#joint];
    if (nowSeconds - this.#startSeconds < runUpSeconds) {
      this.#lastSentSeconds = nowSeconds;
    } else if (Number.isNaN(this.measuredSeconds)) {
      const cruise = (this.#cruise ??= { commanded, measured });
      const silentSeconds = nowSeconds - this.#lastSentSeconds;
      if (!(cruise.measured > 0.5) || commanded < cruise.commanded / 2) return "done";
      if (measured < cruise.measured / 2) this.measuredSeconds = silentSeconds;
      else if (silentSeconds > this.#patienceSeconds) this.measuredSeconds = Infinity;
      this.withholds = this.measuredSeconds !== Infinity;
    } else {
      // The gate's braking would set a robot going again that has already stopped.
      this.withholds = Number.isFinite(this.measuredSeconds) && commanded !== 0;
      return this.withholds ? "hold" : "done";
    }
    return this.#speeds;
  }
}

/** It has no `reset`, which a measurement does not need. */
function withholding(driver: Driver, probe: TimeoutProbe): Driver {
  return {
    spec: driver.spec,
    state: driver.state,
    clock: driver.clock,
    read: (nowSeconds) => driver.read(nowSeconds),
    enable: (command) => driver.enable(command),
    write(command) {
      if (!probe.withholds) void driver.write(command);
      probe.withholds = false;
    },
    release: () => driver.release(),
    close: () => driver.close(),
  };
}

export async function measureTimeouts(
  robot: RobotFile,
  settings: RosSettings,
  { facts, problems, details }: Diagnosis,
  { report }: DoctorOptions,
): Promise<void> {
  const { limits } = robot;
  const claim = limits.commandTimeout!;
  const { latencySeconds, periodSeconds } = timingOf(limits, claim.seconds);
  const allowedSeconds = claim.seconds + latencySeconds + 2 * periodSeconds;
  const measured: Record<string, number | null> = (details.commandTimeoutSeconds = {});
  for (const command of settings.commands) {
    const { mode, topic } = command;
    if (mode === "effort") facts.push(`The timeout of ${topic} is not measured: no effort is safe to leave on.`);
    if (mode !== "velocity") continue;
    const probe = new TimeoutProbe(limits, command, allowedSeconds + overtimeSeconds);
    const driver = withholding(await openExclusively(settings, {}), probe);
    const parts = await connect(robot, { robot, driver, arm: true, report });
    const { fault } = await new Session({ ...parts, robot: { ...limits, onExit: "hold" }, controller: probe }).finished;
    if (fault) return void problems.push(`The timeout of ${topic} was not measured: ${fault.message}`);

    const seconds = probe.measuredSeconds;
    const found = `${topic} was down to half speed ${seconds.toFixed(2)} s after its last command`;
    measured[topic] = Number.isFinite(seconds) ? seconds : null;
    if (seconds <= allowedSeconds) facts.push(`${found}, which fits the claim of ${claim.seconds} s.`);
    else if (seconds < Infinity)
      problems.push(`${found}, and "commandTimeout" claims ${claim.seconds} s. Correct one.`);
    else if (seconds === Infinity) problems.push(`${topic} ran on without commands: "${claim.by}" does not stop it.`);
    else problems.push(`The timeout of ${topic} was not measured: its state did not show the speed that was sent.`);
  }
}
