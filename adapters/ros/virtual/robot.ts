import { setTimeout as sleep } from "node:timers/promises";
import { suggest } from "../../../src/config/nearest.js";
import type { RobotState } from "../../../src/core/driver.js";
import { InputError } from "../../../src/core/errors.js";
import { timeMessage, types } from "../messages.js";
import { odometrySignals, type RosSettings } from "../settings.js";
import type { VirtualBridge } from "./bridge.js";
import { VirtualController } from "./controllers.js";
import { serveGraph } from "./rosapi.js";
import { type Stream, streamsOf } from "./state-messages.js";

/** The simulator behind a virtual robot. Each call leaves `state` newly measured. */
export interface Plant {
  readonly state: RobotState;
  /** Holds the setpoints for about `seconds`, and returns how long it really was. */
  advance(setpoints: Float64Array, seconds: number): Promise<number>;
  reset(): Promise<void>;
  close(): Promise<void>;
}

export interface VirtualRobotOptions {
  /** How soon every controller zeroes speeds and efforts. By default only a base does, as in ros2_control. */
  readonly commandTimeoutSeconds?: number | undefined;
  readonly urdf?: string | undefined;
}

const leastRate = 100;
/** After a stall of this process the rest is skipped, or the controllers would blame the silence on their clients. */
const longestStepSeconds = 0.05;
const restartMs = 1000;

/** A robot with the topics, controllers and services that `settings` names, running on the real clock. */
export class VirtualRosRobot {
  /** Settles once it has closed. Rejects if the simulator fails. */
  readonly finished: Promise<void>;
  readonly #settings: RosSettings;
  readonly #plant: Plant;
  readonly #bridge: VirtualBridge;
  readonly #setpoints: Float64Array;
  readonly #controllers: VirtualController[];
  readonly #streams: Stream[];
  readonly #awaitingReset: (() => void)[] = [];
  #isRunning = true;
  #simulatedSeconds = 0;
  #stampSeconds = 0;
  #isFrozen = false;
  #jumpMetres = 0;

  constructor(settings: RosSettings, plant: Plant, bridge: VirtualBridge, options: VirtualRobotOptions = {}) {
    this.#settings = settings;
    this.#plant = plant;
    this.#bridge = bridge;
    this.#setpoints = new Float64Array(settings.limits.joints.length);
    this.#controllers = settings.commands.map((it) => new VirtualController(it, settings, this.#setpoints, bridge));
    for (const it of this.#controllers) it.timeoutSeconds = options.commandTimeoutSeconds ?? it.timeoutSeconds;
    this.#streams = streamsOf(settings, plant.state);
    if (settings.clock) {
      const message = (): object => ({ clock: timeMessage(this.#simulatedSeconds, bridge.version) });
      // Last, so that the tick which it wakes finds the state already there.
      this.#streams.push({ topic: settings.clock, type: types.clock, message });
    }
    for (const { topic, type } of this.#streams) bridge.topic(topic, type);
    if (settings.stop) bridge.topic(settings.stop, types.bool);
    if (settings.reset) {
      bridge.services.set(settings.reset, async () => {
        await new Promise<void>((resolve) => this.#awaitingReset.push(resolve));
        return { success: true, message: "" };
      });
    }
    serveGraph(bridge, settings, this.#controllers, options.urdf);
    this.finished = this.#run().finally(() => Promise.all([bridge.close(), plant.close()]));
  }

  /** Checks a fault's name, and returns what makes it happen. */
  prepareFault(name: string): () => void {
    const bridge = this.#bridge;
    const { stop } = this.#settings;
    const faults: Record<string, () => void> = {
      unplug: () => bridge.setLink("down"),
      silence: () => bridge.setLink("silent"),
      restart() {
        bridge.setLink("down");
        setTimeout(() => bridge.setLink("up"), restartMs).unref();
      },
      freeze: () => (this.#isFrozen = true),
      deactivate: () => this.#controllers.forEach((controller) => (controller.isActive = false)),
      runaway: () => this.#controllers.forEach((controller) => (controller.timeoutSeconds = Infinity)),
      jump: () => this.#jumpMetres++,
      stop: () => stop && bridge.publish(stop, { data: true }),
      plug: () => {
        bridge.setLink("up");
        this.#isFrozen = false;
        for (const controller of this.#controllers) controller.isActive = true;
        if (stop) bridge.publish(stop, { data: false });
      },
    };
    if (Object.hasOwn(faults, name)) return faults[name];
    throw new InputError(`There is no fault "${name}". ${suggest(name, Object.keys(faults))}`);
  }

  close(): Promise<void> {
    this.#isRunning = false;
    return this.finished;
  }

  #holdStill(): void {
    const { position } = this.#plant.state;
    this.#setpoints.set(this.#settings.limits.joints.map(({ mode }, at) => (mode === "position" ? position[at] : 0)));
    for (const controller of this.#controllers) controller.forget();
  }

  async #run(): Promise<void> {
    const periodMs = 1000 / Math.max(leastRate, this.#settings.limits.rate);
    let owedSeconds = 0;
    let lastMs = performance.now();
    this.#holdStill();
    while (this.#isRunning) {
      await sleep(Math.ceil(periodMs - (performance.now() % periodMs)));
      if (this.#awaitingReset.length > 0) {
        await this.#plant.reset();
        this.#holdStill();
        for (const resolve of this.#awaitingReset.splice(0)) resolve();
      }
      const nowMs = performance.now();
      const seconds = Math.min((nowMs - lastMs) / 1000, longestStepSeconds);
      lastMs = nowMs;
      for (const controller of this.#controllers) controller.advance(seconds, this.#plant.state.position);
      const advancedSeconds = await this.#plant.advance(this.#setpoints, (owedSeconds += seconds));
      owedSeconds -= advancedSeconds;
      this.#simulatedSeconds += advancedSeconds;
      if (advancedSeconds > 0) this.#publish();
    }
  }

  #publish(): void {
    const { version } = this.#bridge;
    const wallSeconds = (performance.timeOrigin + performance.now()) / 1000;
    if (!this.#isFrozen || !this.#stampSeconds) {
      this.#stampSeconds = this.#settings.clock ? this.#simulatedSeconds : wallSeconds;
    }
    const pose = this.#plant.state.signals.get(odometrySignals.pose);
    if (pose) pose.values[0] += this.#jumpMetres;
    const stamp = timeMessage(this.#stampSeconds, version);
    const header = (frame_id: string): object => ({ ...(version === 1 && { seq: 0 }), stamp, frame_id });
    for (const stream of this.#streams) this.#bridge.publish(stream.topic, stream.message(header));
  }
}
