import type { Command } from "commander";
import type { SessionStatus } from "../robot/loop/session.js";
import type { ServiceClient } from "../workflows/service/client.js";
import { printResult } from "./flags.js";
import { numbers } from "./signal-flags.js";

interface OrderFlags {
  readonly state?: string;
  readonly url?: string;
  readonly json?: boolean;
}

export const stateFlag = ["--state <dir>", "the service's own folder (default: ~/.local/state/reins)"] as const;

const orders = [
  ["arm", "arm, or re-arm after a stop; the robot moves", "Armed."],
  ["stop", "latch a stop: the robot brakes and holds", "Stopped."],
  ["park", "move a stopped robot slowly to its park pose", "Parking was ordered."],
  ["release", "turn a stopped robot's output off; an arm that is not parked falls", "Release was ordered."],
] as const;

async function clientOf({ state, url }: OrderFlags): Promise<ServiceClient> {
  const { ServiceClient } = await import("../workflows/service/client.js");
  return new ServiceClient({ state, url, token: process.env.REINS_TOKEN });
}

function describe({ phase, fault, timing }: SessionStatus): string {
  return `${phase}${fault ? `: ${fault.message}` : ""}\n${timing.ticks} ticks, ${timing.missedDeadlines} missed.`;
}

export function addServiceOrders(service: Command): void {
  const add = (name: string, description: string): Command =>
    service
      .command(name)
      .description(description)
      .option(...stateFlag)
      .option("--url <address>", "a service elsewhere, whose token is in REINS_TOKEN")
      .option("--json", "end with the result as JSON");

  add("status", "show the phase, fault, timing and policy").action(async (flags: OrderFlags) => {
    const status = await (await clientOf(flags)).status();
    const health = status.healthy ? "" : "The control loop is not ticking. Its last state:\n";
    printResult(flags, status, `${health}${status.robot} is ${describe(status)}\nPolicy: ${status.policy}`);
    if (!status.healthy) process.exitCode = 1;
  });
  for (const [order, description, done] of orders) {
    add(order, description).action(async (flags: OrderFlags) => {
      printResult(flags, await (await clientOf(flags)).order(order), done);
    });
  }
  service
    .command("link")
    .description("print the link to the page of a service that has --ui")
    .option(...stateFlag)
    .action(async ({ state }: OrderFlags) => {
      await (await import("../workflows/service/client.js")).servicePageLink(state, console.log);
    });
  add("goal", "set the goal")
    .argument("<numbers>", "such as 0.2,0,0.15", numbers)
    // A goal may begin with a minus sign.
    .allowUnknownOption()
    .action(async (goal: number[], flags: OrderFlags) => {
      printResult(flags, await (await clientOf(flags)).setSignals({ goal }), "The goal is set.");
    });
  add("swap", "check a new policy, and put it in the running one's place")
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .action(async (policy: string, flags: OrderFlags) => {
      const result = await (await clientOf(flags)).swapPolicy(policy);
      printResult(flags, result, `Swapped. Policy: ${result.policy}`);
    });
}
