import type { DriverOptions, DriverSetup } from "../../../src/config/driver-setup.js";
import {
  createRobotState,
  type Driver,
  type DriverSpec,
  type RobotState,
  type SafeCommand,
} from "../../../src/core/driver.js";
import { ReinsError } from "../../../src/core/errors.js";
import { packagePath } from "../../../src/core/package.js";
import type { Connect } from "../link.js";
import { openLink } from "../port.js";
import { budgetReads, type ReadBudget } from "../timing.js";
import {
  BoardConnection,
  type Channel,
  Kind,
  protocolVersion,
  type Reply,
  type Request,
  Status,
} from "./connection.js";
import { boardJointSchema, boardSchema } from "./settings.js";

/** Opening the port resets an Arduino, whose bootloader then listens for up to two seconds. */
const hello = { attemptSeconds: 0.25, totalSeconds: 5 };
const unhurried = { attemptSeconds: 0.15, totalSeconds: 1 };
const commandOverheadBytes = 15;
/** Limits that are typed to two decimals may round past the board's. */
const slackRadians = 0.01;

interface BoardJoint {
  readonly channel: number;
  /** Negative for a reversed joint. */
  readonly countsPerRadian: number;
}

class BoardDriver implements Driver {
  readonly spec: DriverSpec;
  readonly state: RobotState;
  readonly #board: BoardConnection;
  readonly #joints: readonly BoardJoint[];
  readonly #channelCount: number;
  readonly #budget: ReadBudget;
  /** Each joint's position in counts, without wrapping round. */
  readonly #counts: number[];
  #isEnabled = false;

  constructor(
    board: BoardConnection,
    joints: readonly BoardJoint[],
    channelCount: number,
    budget: ReadBudget,
    watchdogSeconds: number,
  ) {
    this.#board = board;
    this.#joints = joints;
    this.#channelCount = channelCount;
    this.#budget = budget;
    this.#counts = joints.map(() => 0);
    this.spec = {
      type: "board",
      physical: true,
      measures: ["position", "velocity"],
      commandTimeoutSeconds: watchdogSeconds,
    };
    this.state = createRobotState(joints.length);
  }

  async read(nowSeconds: number): Promise<void> {
    const reply = await this.#board.ask({ kind: Kind.read }, this.#budget);
    const message = this.#trouble(reply);
    this.#board.hasRestarted = false;
    this.state.fault = message === null ? null : { joint: null, message };
    if (message !== null) this.#isEnabled = false;
    if (reply?.positions.length !== this.#channelCount || reply.velocities.length !== this.#channelCount) return;
    this.#joints.forEach(({ channel, countsPerRadian }, index) => {
      // The board counts in 32 bits, which a wheel overruns in days.
      this.#counts[index] += (reply.positions[channel] - this.#counts[index]) | 0;
      this.state.position[index] = this.#counts[index] / countsPerRadian;
      this.state.velocity[index] = reply.velocities[channel] / countsPerRadian;
      this.state.stampSeconds[index] = nowSeconds;
    });
  }

  async enable(command: SafeCommand): Promise<void> {
    const channelMask = this.#joints.reduce((mask, { channel }) => mask | (1 << channel), 0);
    const watchdogMs = Math.round(this.spec.commandTimeoutSeconds! * 1000);
    // Set first, so that `close` stops a board whose answer was lost.
    this.#isEnabled = true;
    await this.#order({ kind: Kind.enable, goals: this.#goals(command), channelMask, watchdogMs }, Status.on);
  }

  write(command: SafeCommand): void {
    if (this.#isEnabled) this.#board.send({ kind: Kind.command, goals: this.#goals(command) });
  }

  async release(): Promise<void> {
    this.#isEnabled = false;
    await this.#order({ kind: Kind.release }, Status.off);
  }

  async close(): Promise<void> {
    // If this goes unheard, the watchdog does the same.
    if (this.#isEnabled) await this.#board.ask({ kind: Kind.stop }, unhurried);
    this.#isEnabled = false;
    await this.#board.link.close();
  }

  #trouble(reply: Reply | null): string | null {
    const { link, hasRestarted } = this.#board;
    if (link.lost !== null) return `${link.name} is gone: ${link.lost}.`;
    const status = this.#isEnabled ? reply?.status : undefined;
    if (hasRestarted || status === Status.off)
      return "the board restarted, as after a dip in the power. Check the supply, and put any servos at rest before arming again.";
    return status === Status.stopped ? "the board's watchdog tripped, because commands paused. Arm again." : null;
  }

  #goals({ values }: SafeCommand): number[] {
    const goals = Array.from({ length: this.#channelCount }, () => 0);
    this.#joints.forEach(
      ({ channel, countsPerRadian }, index) => (goals[channel] = Math.round(values[index] * countsPerRadian)),
    );
    return goals;
  }

  async #order(request: Request, expectedStatus: number): Promise<void> {
    const reply = await this.#board.ask(request, unhurried);
    if (reply?.status !== expectedStatus)
      throw new ReinsError(`The board on ${this.#board.link.name} did not confirm. Check its cable.`);
  }
}

async function greet(board: BoardConnection): Promise<Reply> {
  const { name, baud } = board.link;
  const reply = await board.ask({ kind: Kind.hello }, hello);
  board.hasRestarted = false;
  const remedy = `Upload the sketch in ${packagePath("adapters/serial/firmware/reins_board")}`;
  if (!reply)
    throw new ReinsError(`No hello from a board on ${name} at ${baud} baud. ${remedy}, and check the baud rate.`);
  if (reply.version === protocolVersion) return reply;
  throw new ReinsError(
    `The board on ${name} speaks version ${reply.version}, and Reins speaks ${protocolVersion}. ${remedy}.`,
  );
}

/** Refuses a joint that asks for more than the firmware allows, since the board would clip it unseen. */
function fitJoint(
  { limits, joints }: DriverSetup,
  index: number,
  channels: readonly Channel[],
  channel: number,
  sign: number,
): BoardJoint {
  const config = joints[index];
  const { mode, position, velocity, unit } = limits.joints[index];
  if (channel >= channels.length)
    throw config.at("channel").error(`the board has channels 0 to ${channels.length - 1}.`);
  const { isMotor, low, high } = channels[channel];
  const [kind, expectedMode] = isMotor ? ["motor", "velocity"] : ["servo", "position"];
  if (mode !== expectedMode || unit !== "rad") {
    throw config.error(`channel ${channel} is a ${kind}, so its joint must have "mode: ${expectedMode}", in rad.`);
  }
  const countsPerRadian = sign * channels[channel].countsPerRadian;
  const [least, most] = [low / countsPerRadian, high / countsPerRadian].sort((a, b) => a - b);
  const wanted = isMotor ? [-velocity, velocity] : position;
  if (wanted === "continuous" || !(wanted[0] >= least - slackRadians && wanted[1] <= most + slackRadians)) {
    const problem = `the firmware allows only ${least.toFixed(2)} to ${most.toFixed(2)}. Narrow this, or change channels.h.`;
    throw config.at(expectedMode).error(problem);
  }
  return { channel, countsPerRadian };
}

/** Waits for the board's hello, checks its channels against the joints, and turns nothing on. */
export async function openBoard(
  setup: DriverSetup,
  { report }: DriverOptions,
  connect: Connect = openLink,
): Promise<Driver> {
  const { rate } = setup.limits;
  const { port, baud, watchdog } = setup.driver.parse(boardSchema(rate));
  const wiring = setup.joints.map((joint) => joint.parse(boardJointSchema));
  const repeated = wiring.findIndex(({ channel }, at) => wiring.findIndex((other) => other.channel === channel) < at);
  if (repeated >= 0) throw setup.joints[repeated].at("channel").error("an earlier joint has this channel.");

  const board = new BoardConnection(await connect(port, baud));
  try {
    const { channels, status, positions } = await greet(board);
    const joints = wiring.map(({ channel, reversed }, at) => fitJoint(setup, at, channels, channel, reversed ? -1 : 1));
    const pose = joints.flatMap(({ channel, countsPerRadian }, at) =>
      channels[channel].isMotor
        ? []
        : `${setup.limits.joints[at].name} ${(positions[channel] / countsPerRadian).toFixed(2)} rad`,
    );
    if (status === Status.off && pose.length > 0) {
      report?.(
        `Hobby servos cannot say where they are, so before arming put them where they start: ${pose.join(", ")}.`,
      );
    }
    const budget = await budgetReads(
      {
        link: board.link,
        writeBytes: commandOverheadBytes + 3 * channels.length,
        remedy: "A higher baud rate must be set in channels.h too.",
        read: () => board.ask({ kind: Kind.read }, unhurried),
      },
      rate,
    );
    return new BoardDriver(board, joints, channels.length, budget, watchdog);
  } catch (error) {
    await board.link.close();
    throw error;
  }
}
