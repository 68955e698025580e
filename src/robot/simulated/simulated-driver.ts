import type { Driver, DriverSpec, RobotState, SafeCommand } from "../../core/driver.js";
import { messageOf } from "../../core/errors.js";
import { clamp } from "../../core/numbers.js";
import type { PhysicsState } from "../../core/physics.js";
import { poseValues, type RobotDescription } from "../description/description.js";
import type { Rig } from "../simulation/rig.js";

/** After a stall, catching up in full could take longer than a tick, and the loop would never recover. */
const mostTicksCaughtUp = 5;

/** Where a simulated robot is found: at home, or else parked, or else as near to zero as its range allows. */
export function startingPose(robot: RobotDescription): number[] {
  return poseValues(robot, { ...robot.park, ...robot.home }).map((value, joint) => {
    const { position } = robot.joints[joint];
    if (!Number.isNaN(value)) return value;
    return position === "continuous" ? 0 : clamp(0, position[0], position[1]);
  });
}

/** A simulator that keeps pace with the times given to `read`. It is paused while output is off. */
export class SimulatedDriver implements Driver {
  readonly spec: DriverSpec = {
    type: "mujoco",
    physical: false,
    measures: ["position", "velocity", "effort", "load"],
    commandTimeoutSeconds: 0,
  };
  readonly state: RobotState;
  readonly sceneXml: string;
  /** For a camera on another thread: the time of the last `read`, and then every position in the scene. */
  readonly sharedPose: Float64Array;

  readonly #rig: Rig;
  #simulated: PhysicsState;
  #simulatedSeconds = NaN;
  #isEnabled = false;

  static async open(rig: Rig, pose: readonly number[]): Promise<SimulatedDriver> {
    return new SimulatedDriver(rig, await rig.physics.reset([rig.start(pose)]));
  }

  private constructor(rig: Rig, simulated: PhysicsState) {
    this.state = rig.createState();
    this.#rig = rig;
    this.#simulated = simulated;
    this.sceneXml = rig.scene.xml;
    this.sharedPose = new Float64Array(new SharedArrayBuffer(8 * (1 + simulated.positions.length)));
    this.#share(-Infinity);
  }

  async read(nowSeconds: number): Promise<void> {
    if (this.state.fault) return;
    try {
      await this.#advanceTo(nowSeconds);
      this.#rig.read(this.#simulated, 0, this.state, nowSeconds);
      this.#share(nowSeconds);
    } catch (error) {
      this.state.fault = { joint: null, message: `the simulator failed: ${messageOf(error)}` };
    }
  }

  #share(nowSeconds: number): void {
    this.sharedPose.set(this.#simulated.positions, 1);
    this.sharedPose[0] = nowSeconds;
  }

  async #advanceTo(nowSeconds: number): Promise<void> {
    if (!this.#isEnabled || Number.isNaN(this.#simulatedSeconds)) this.#simulatedSeconds = nowSeconds;
    const { timestepSeconds } = this.#rig.physics.spec;
    const substeps = Math.round((nowSeconds - this.#simulatedSeconds) / timestepSeconds);
    if (substeps < 1) return;
    this.#simulatedSeconds += substeps * timestepSeconds;
    this.#simulated = await this.#rig.step(Math.min(substeps, mostTicksCaughtUp * this.#rig.scene.substepsPerTick));
  }

  async enable(command: SafeCommand): Promise<void> {
    this.#isEnabled = true;
    this.write(command);
  }

  write(command: SafeCommand): void {
    if (this.#isEnabled) this.#rig.command(0, command.values);
  }

  async release(): Promise<void> {
    this.#isEnabled = false;
  }

  close(): Promise<void> {
    return this.#rig.physics.close();
  }
}
