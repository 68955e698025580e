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
import { Imperfections, type Randomization } from "./imperfections.js";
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
  readonly imperfections: string;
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
  readonly #robot: RobotState;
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
    this.#robot = rig.createState();
    this.#imperfections = new Imperfections(rig.limits, randomize);
    this.#wanted = new Float64Array(rig.limits.joints.length);
  }

  get #nowSeconds(): number {
    return this.#state.tick / this.#rig.limits.rate;
  }

  /** The simulator's start for the episode of this seed. */
  draw(seed: number): PhysicsStart {
    const state = this.#state;
    const { gains, offsets } = this.#imperfections;
    this.running = false;
    state.values.fill(0);
    this.#task.drawPose(state, new Random(deriveSeed(seed, "pose")));
    this.#imperfections.draw(new Random(deriveSeed(seed, "imperfections")));
    const position = state.position.map((reported, joint) => reported + offsets[joint]);
    const changes = Array.from(gains).flatMap((gain, joint) => (gain === 1 ? [] : this.#rig.scaleGains(joint, gain)));
    return this.#rig.start(position, state.velocity, changes);
  }

  begin(simulated: PhysicsState, seed: number): void {
    // Armed a tick early, since the gate allows no motion in no time.
    const armedSeconds = -1 / this.#rig.limits.rate;
    this.#sense(simulated, armedSeconds);
    this.#gate.disarm();
    const arming = this.#gate.arm(this.#robot, armedSeconds);
    if (arming.kind === "refused") throw new ReinsError(`The gate refuses the task's start: ${arming.fault.message}`);
    this.#state.begin(arming.command.values);
    this.#sense(simulated);
    this.#imperfections.begin(arming.command.values);
    this.#task.drawGoals(this.#state, new Random(deriveSeed(seed, "goals")));
    this.#task.supplyGoals(this.#state);
    this.#task.observe(this.#state, this.observation);
    this.running = true;
  }

  /** Passes the action through the task and the gate, to the rig. */
  act(action: Float32Array): void {
    const { values } = this.#gate.command;
    this.#task.command(this.#state, action, this.#wanted);
    this.#gate.step(this.#wanted, this.#robot, this.#nowSeconds);
    this.#state.advance(values);
    this.#task.supplyGoals(this.#state);
    this.#imperfections.pass(values);
    this.#rig.command(this.copy, this.#imperfections.delivered);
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
    this.#rig.read(simulated, this.copy, this.#robot, this.#nowSeconds);
    state.measure(this.#robot);
    this.reward = task.reward(state);
    this.succeeded = !faulted && (task.succeeded?.(state) ?? false);
    const ended = task.ended(state);
    this.#sense(simulated);
    task.observe(state, this.observation);

    const inTime = state.tick < task.episodeTicks;
    this.running = !faulted && !ended && inTime;
    if (faulted) return Outcome.faulted;
    if (ended) return Outcome.terminated;
    return inTime ? Outcome.running : Outcome.truncated;
  }

  #sense(simulated: PhysicsState, nowSeconds = this.#nowSeconds): void {
    this.#rig.read(simulated, this.copy, this.#robot, nowSeconds);
    this.#imperfections.miscalibrate(this.#robot);
    this.#state.measure(this.#robot);
  }

  save(): SavedEpisode {
    const [state, imperfections] = [this.#state, this.#imperfections].map(({ values }) => toBase64(values));
    return { running: this.running, gate: this.#gate.save(), state, imperfections };
  }

  restore(saved: SavedEpisode, simulated: PhysicsState): void {
    this.running = saved.running;
    this.#gate.restore(saved.gate);
    fromBase64(saved.state, this.#state.values);
    fromBase64(saved.imperfections, this.#imperfections.values);
    this.#sense(simulated);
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
