import { basename } from "node:path";
import type { Command } from "commander";
import { messageOf, ReinsError } from "../core/errors.js";
import type { LogEntry, ServiceOptions } from "../workflows/service/service.js";
import { backgroundReporter } from "./background-report.js";
import { positiveNumber, printResult } from "./flags.js";
import { addServiceOrders, stateFlag } from "./service-orders.js";

interface ServiceFlags extends Pick<ServiceOptions, "state" | "listen" | "ui" | "record" | "python"> {
  readonly robot: string;
  readonly task?: string;
  readonly signalTimeout?: number;
  readonly allowTighterLimits?: boolean;
  readonly out?: string;
  readonly json?: boolean;
}

function withServiceFlags(command: Command): Command {
  return command
    .argument("<policy>", "a policy file, or a run folder for its latest")
    .requiredOption("--robot <file>", "the robot file")
    .option(...stateFlag)
    .option("--listen <address>", "PORT, HOST or HOST:PORT (default: 127.0.0.1:7780)")
    .option("--ui", "also serve the web page")
    .option("--record <dir>", "add each episode to this recording")
    .option("--signal-timeout <seconds>", "stop when a signal, other than the goal, is older", positiveNumber)
    .option("--task <file>", "the task's module, if it was written as one")
    .option("--allow-tighter-limits", "accept a robot file whose limits are tighter than those trained with")
    .option("--python <path>", "your own Python for the simulator");
}

function optionsOf({ task, signalTimeout, ...flags }: ServiceFlags): ServiceOptions & { robot: string } {
  return { ...flags, taskFile: task, signalTimeoutSeconds: signalTimeout };
}

async function writeUnit(policy: string, flags: ServiceFlags): Promise<void> {
  const { writeServiceUnit } = await import("../workflows/service/unit.js");
  const result = await writeServiceUnit(policy, { ...optionsOf(flags), command: process.argv[1] });
  const steps = [
    `Wrote ${result.unit}. To start it now and at each boot, disarmed, copy it to /etc/systemd/system and run:`,
    `  sudo systemctl enable --now ${basename(result.unit)}`,
  ];
  printResult(flags, result, steps.join("\n"));
}

async function runService(policy: string, flags: ServiceFlags): Promise<void> {
  const { startService } = await import("../workflows/service/service.js");
  const write = backgroundReporter();
  const log = (entry: LogEntry): void => write(JSON.stringify({ time: new Date().toISOString(), ...entry }));
  try {
    await (
      await startService(policy, { ...optionsOf(flags), log })
    ).finished;
  } catch (error) {
    const isExplained = error instanceof ReinsError;
    const stack = isExplained ? undefined : (error as Error | undefined)?.stack;
    log({ level: "error", event: "failed", message: messageOf(error), stack });
    process.exitCode = isExplained ? error.exitStatus : 1;
  }
}

export function addServiceCommand(program: Command): void {
  const service = program.command("service").description("run a policy as a systemd service, and give it orders");
  withServiceFlags(service.command("unit", { isDefault: true }))
    .description("write a systemd unit (the default)")
    .option("--out <file>", "the unit's file (default: reins.service)")
    .option("--json", "end with the result as JSON")
    .action(writeUnit);
  withServiceFlags(service.command("run")).description("what the unit runs; it starts disarmed").action(runService);
  addServiceOrders(service);
}
