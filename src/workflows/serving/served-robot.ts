import { setTimeout } from "node:timers/promises";
import { InputError, ReinsError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import { JointEnvironment } from "../../robot/loop/joint-environment.js";
import type { LiveEnvironment } from "../../robot/loop/live-environment.js";
import {
  type Answer,
  type DecodedCall,
  descriptionOf,
  floatsOf,
  type Guest,
  seedsOf,
  type Served,
  transitionOf,
} from "./calls.js";

/** For a leaving client's last step to end, and so for the next client to wait. */
const partingMs = 500;

interface Client {
  readonly name: string;
  hasCommanded: boolean;
  hasReset: boolean;
  hasLeft: boolean;
}

/** One robot and all its clients. Any of them may watch or stop it, and one at a time commands. */
export class ServedRobot {
  readonly #description: Answer;
  readonly #report: Reporter;
  #commander: Client | null = null;
  #freed = Promise.withResolvers<void>();
  /** The newest command. Each waits for the one before, so the operator's never overlaps a client's. */
  #work: Promise<unknown> = Promise.resolve();
  #isHeldByOperator = false;
  #stopCount = 0;

  constructor(
    readonly robot: LiveEnvironment | JointEnvironment,
    served: Partial<Served>,
    report: Reporter,
  ) {
    this.#description = descriptionOf(robot, { ...served, realTime: true });
    this.#report = report;
  }

  /** The operator's stop, which no client can clear. */
  stop(reason: string): void {
    this.#isHeldByOperator = true;
    this.#stop(reason);
  }

  async arm(): Promise<void> {
    if (this.robot.fault) await this.#rearm();
    this.#isHeldByOperator = false;
  }

  admit(name: string): Guest {
    const client = { name, hasCommanded: false, hasReset: false, hasLeft: false };
    return { answer: (call) => this.#answer(client, call), leave: (lost) => this.#leave(client, lost) };
  }

  async #answer(client: Client, request: DecodedCall): Promise<Answer> {
    const { robot } = this;
    const joints = robot instanceof JointEnvironment ? robot : null;
    switch (request.call) {
      case "open":
        if (request.open.commands) await this.#claim(client);
        return this.#description;
      case "stop":
        this.#stop(`the client at ${client.name} asked for a stop`);
        return {};
      case "rearm":
        await this.#claim(client);
        if (this.#isHeldByOperator) throw new ReinsError('The operator stopped the robot, and must say "arm" there.');
        if (robot.fault) await this.#rearm();
        return {};
      case "reset": {
        const seeds = seedsOf(request.reset, robot.spec);
        if (seeds[0] === null) throw new InputError("A robot's reset needs a seed for copy 0.");
        const observations = await this.#command(client, () => robot.reset(seeds));
        client.hasReset = true;
        return transitionOf({ observations });
      }
      case "step": {
        if (!client.hasReset) throw new ReinsError("The episode has not begun: call reset.");
        return transitionOf(
          await this.#command(client, () => robot.step(floatsOf(request.step))),
          robot.fault?.message,
        );
      }
      case "observe":
        if (joints) return transitionOf(await joints.observe(), robot.fault?.message);
        break;
      case "aim":
        if (joints) return this.#command(client, () => joints.aim(floatsOf(request.aim))).then(() => ({}));
        break;
      default:
    }
    throw new InputError(`A robot that is served with ${joints ? "no" : "a"} task takes no "${request.call}".`);
  }

  #stop(reason: string): void {
    this.#stopCount++;
    this.robot.stop(reason);
  }

  /** A stop that comes while this waits its turn, or waits for the robot to brake, wins. */
  async #rearm(): Promise<void> {
    const stopCount = this.#stopCount;
    const refuseIfStoppedAgain = (): void => {
      if (this.#stopCount === stopCount) return;
      this.robot.stop("it was stopped again while it was being armed");
      throw new ReinsError("The robot was stopped again, so it stays stopped.");
    };
    // Whatever a client had begun before the stop must not go on by itself.
    if (this.#commander) this.#commander.hasReset = false;
    await this.#inTurn(async () => {
      refuseIfStoppedAgain();
      await this.robot.rearm();
      refuseIfStoppedAgain();
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#work.then(work);
    this.#work = result.catch(() => {});
    return result;
  }

  async #command<Result>(client: Client, work: () => Promise<Result>): Promise<Result> {
    await this.#claim(client);
    client.hasCommanded = true;
    return this.#inTurn(work);
  }

  async #claim(client: Client): Promise<void> {
    if (this.#commander === client) return;
    if (this.#commander) await Promise.race([this.#freed.promise, setTimeout(2 * partingMs)]);
    if (client.hasLeft) throw new ReinsError("The client has left.");
    if (this.#commander) throw new ReinsError(`Another client, at ${this.#commander.name}, commands this robot.`);
    this.#commander = client;
    this.#freed = Promise.withResolvers();
    this.#report(`The client at ${client.name} has command.`);
  }

  async #leave(client: Client, lost: string | null): Promise<void> {
    client.hasLeft = true;
    if (this.#commander !== client) return;
    if (lost !== null && client.hasCommanded) this.#stop(`the link to the client at ${client.name} was lost: ${lost}`);
    const isBusy = await Promise.race([this.#work.then(() => false), setTimeout(partingMs, true, { ref: false })]);
    if (isBusy) this.#stop(`the client at ${client.name} left in the middle of a move`);
    await this.#work;
    const { robot } = this;
    if (robot instanceof JointEnvironment) robot.hold();
    else if (robot.lateActions > 0) {
      this.#report(`Actions that came too late for their tick, so that the robot braked: ${robot.lateActions}.`);
      robot.lateActions = 0;
    }
    this.#commander = null;
    this.#freed.resolve();
    this.#report(`The client at ${client.name} has left.`);
  }
}
