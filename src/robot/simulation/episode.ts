import type { RobotState } from "../../core/driver.js";
import { Outcome } from "../../core/environment.js";
import { ReinsError } from "../../core/errors.js";
import type { CollisionModel } from "../../core/limits.js";
import type { PhysicsStart, PhysicsState } from "../../core/physics.js";
import { deriveSeed, Random } from "../../core/random.js";
import { Gate, type SavedGate } from "../../safety/gate.js";
import { goalSignal } from "../tasks/goals.js";
import { TaskState } from "../tasks/state.js";
import type { Task } from "../tasks/task.js";
import { Imperfections } from "./imperfections/imperfections.js";
import type { Randomization } from "./randomization.js";
import type { Rig } from "./rig.js";

export interface EpisodeParts {
  readonly rig: Rig;
  readonly task: Task;
  readonly collisionModel: CollisionModel;
  readonly randomize: Randomization;
}

export interface SavedEpisode {
  readonly running: boolean;
  readonly gate: SavedGate;
  readonly state: string;
  readonly imperfections: readonly string[];
}

/** One copy of a simulated robot with its own gate and task state. The simulator's calls come between its methods. */
export class Episode {
  running = false;
  reward = 0;
  succeeded = false;
  readonly #rig: Rig;
  readonly #task: Task;
  readonly #gate: Gate;
  readonly #state: TaskState;
  readonly #truth: RobotState;
  readonly #imperfections: Imperfections;
  readonly #wanted: Float64Array;

  constructor(
    { rig, task, collisionModel, randomize }: EpisodeParts,
    readonly copy: number,
    readonly observation: Float32Array,
  ) {
    this.#rig = rig;
    this.#task = task;
    // The simulation stands still between commands, so none can outlive its tick.
    this.#gate = new Gate(rig.limits, { commandTimeoutSeconds: 0, collisionModel });
    this.#state = new TaskState(task, rig.limits);
    this.#truth = rig.createState();
    this.#imperfections = new Imperfections(rig, randomize);
    this.#wanted = new Float64Array(rig.limits.joints.length);
  }

  get #nowSeconds(): number {
    return this.#state.tick / this.#rig.limits.rate;
  }

  /** What the robot's sensors last reported. */
  get measured(): RobotState {
    return this.#imperfections.sensors.reported;
  }

  /** For a recording: what the task knows, and the gate's latest request, command and limits engaged. */
  get inspection(): { state: TaskState; requested: Float64Array; engaged: Readonly<Uint16Array> } {
    return { state: this.#state, requested: this.#wanted, engaged: this.#gate.engaged };
  }

  /** The simulator's start for the episode of this seed. */
  draw(seed: number): PhysicsStart {
    const state = this.#state;
    this.running = false;
    state.values.fill(0);
    state.signals.fill(NaN);
    this.#task.drawPose(state, new Random(deriveSeed(seed, "pose")));
    const changes = this.#imperfections.draw(deriveSeed(seed, "imperfections"));
    const position = state.position.map((reported, joint) => reported + this.#imperfections.offsets[joint]);
    const start = this.#rig.start(position, state.velocity, changes, (name) => state.signal(name));
    state.signals.fill(0);
    return start;
  }

  begin(simulated: PhysicsState, seed: number): void {
    const { sensors, commands } = this.#imperfections;
    // Armed a tick early, since the gate allows no motion in no time.
    const armedSeconds = -1 / this.#rig.limits.rate;
    this.#rig.read(simulated, this.copy, this.#truth, 0);
    sensors.begin(this.#truth, armedSeconds);
    this.#gate.disarm();
    const arming = this.#gate.arm(this.measured, armedSeconds);
    if (arming.kind === "refused") throw new ReinsError(`The gate refuses the task's start: ${arming.fault.message}`);
    this.#state.begin(arming.command.values);
    commands.begin(arming.command.values);
    sensors.stamp(0);
    this.#state.measure(this.measured);
    this.#task.drawGoals(this.#state, new Random(deriveSeed(seed, "goals")));
    this.#task.supplyGoals(this.#state);
    this.#task.observe(this.#state, this.observation);
    this.running = true;
  }

  /** Passes the action through the task and the gate, to the rig. */
  act(action: Float32Array): void {
    const { values } = this.#gate.command;
    this.#task.command(this.#state, action, this.#wanted);
    this.#gate.step(this.#wanted, this.measured, this.#nowSeconds);
    this.#state.advance(values);
    this.#task.supplyGoals(this.#state);
    const { commands, pushes } = this.#imperfections;
    this.#rig.command(this.copy, commands.pass(values));
    if (pushes) this.#rig.push(this.copy, pushes.next());
    const goal = this.#state.signal(goalSignal);
    if (goal) this.#rig.showGoal(this.copy, goal);
  }

  /** Scores the tick by where the robot truly is, observes it as its sensors report it, and returns the `Outcome`. */
  finish(simulated: PhysicsState): number {
    const task = this.#task;
    const state = this.#state;
    const faulted = this.#gate.status === "stopped";
    // An action that is not a number has stopped the gate, and must not spread to the reward and the observation.
    if (faulted) state.action.set(state.action.map((value) => value || 0));
    this.#rig.read(simulated, this.copy, this.#truth, this.#nowSeconds);
    state.measure(this.#truth);
    this.reward = task.reward(state);
    this.succeeded = !faulted && (task.succeeded?.(state) ?? false);
    const ended = task.ended(state);
    this.#imperfections.sensors.sense(this.#truth, this.#nowSeconds);
    state.measure(this.measured);
    task.observe(state, this.observation);

    const inTime = state.tick < task.episodeTicks;
    this.running = !faulted && !ended && inTime;
    if (faulted) return Outcome.faulted;
    if (ended) return Outcome.terminated;
    return inTime ? Outcome.running : Outcome.truncated;
  }

  save(): SavedEpisode {
    const imperfections = this.#imperfections.arrays.map(toBase64);
    return { running: this.running, gate: this.#gate.save(), state: toBase64(this.#state.values), imperfections };
  }

  restore(saved: SavedEpisode): void {
    this.running = saved.running;
    this.#gate.restore(saved.gate);
    fromBase64(saved.state, this.#state.values);
    this.#imperfections.arrays.forEach((array, at) => fromBase64(saved.imperfections[at] ?? "", array));
    const { sensors } = this.#imperfections;
    sensors.stamp(sensors.reported.stampSeconds[0]);
  }
}

export function toBase64({ buffer, byteOffset, byteLength }: ArrayBufferView): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

export function fromBase64(text: string, into: ArrayBufferView): void {
  if (Buffer.byteLength(text, "base64") !== into.byteLength) {
    throw new ReinsError("This state was saved for another robot, task or number of copies.");
  }
  Buffer.from(into.buffer, into.byteOffset, into.byteLength).write(text, "base64");
}
