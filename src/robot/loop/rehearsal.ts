import type { Driver, RobotState, SafeCommand } from "../../core/driver.js";
import type { Limits } from "../../core/limits.js";

/**
 * Stands between the loop and a physical robot that the operator has not armed: reads pass, and nothing is sent.
 * `imagined` is the state as if every command had been obeyed, so that the gate does not take the robot for blocked.
 */
export class Rehearsal implements Driver {
  readonly spec;
  readonly state;
  readonly imagined: RobotState;
  readonly #driver: Driver;
  readonly #limits: Limits;
  #command: Float64Array | null = null;

  constructor(driver: Driver, limits: Limits) {
    this.spec = driver.spec;
    this.state = driver.state;
    this.imagined = { ...driver.state, position: driver.state.position.slice() };
    this.#driver = driver;
    this.#limits = limits;
  }

  async read(nowSeconds: number): Promise<void> {
    await this.#driver.read(nowSeconds);
    this.imagined.fault = this.state.fault;
    this.#limits.joints.forEach(({ mode }, joint) => {
      this.imagined.position[joint] = (this.#command && mode === "position" ? this.#command : this.state.position)[
        joint
      ];
    });
  }

  async enable(command: SafeCommand): Promise<void> {
    this.#command = command.values.slice();
  }

  write(command: SafeCommand): void {
    this.#command?.set(command.values);
  }

  async release(): Promise<void> {
    this.#command = null;
  }

  close(): Promise<void> {
    return this.#driver.close();
  }
}
