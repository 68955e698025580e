import { existsSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { backgroundReporter } from "./background-report.js";
import { stoppedByGateStatus } from "./drive-flags.js";
import { positiveNumber } from "./flags.js";
import { type SignalFlags, signalValues, withSignalFlags } from "./signal-flags.js";

interface ServeFlags extends SignalFlags {
  readonly robot?: string;
  readonly arm?: boolean;
  readonly listen?: string;
  readonly linkTimeout?: number;
  readonly task?: string;
  readonly python?: string;
  readonly json?: boolean;
}

const endSignals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"] as const;

/** One that read its terminal would be suspended, and a suspended process cannot brake. */
function isBackgroundJob(): boolean {
  if (!process.stdin.isTTY || !existsSync("/proc/self/stat")) return false;
  const [, , group, , , foregroundGroup] = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)!.split(" ");
  return foregroundGroup !== "-1" && group !== foregroundGroup;
}

async function serveCommand(what: string | undefined, flags: ServeFlags): Promise<void> {
  const { serve } = await import("../workflows/serve.js");
  const { robot, arm, listen, linkTimeout: linkTimeoutSeconds, task: taskFile, python } = flags;
  const report = backgroundReporter();
  const input = robot === undefined || isBackgroundJob() ? undefined : process.stdin;
  const options = { robot, arm, listen, linkTimeoutSeconds, taskFile, python, report, input };
  const serving = await serve(what, { ...options, signals: signalValues(flags) });
  // Ahead of the robot's own listener, which would end the process by the signal.
  for (const signal of endSignals) process.prependListener(signal, () => void serving.close().catch(() => {}));

  const { name, url } = serving;
  // A token that the user chose is kept out of logs.
  const token = process.env.REINS_TOKEN?.trim() ? undefined : serving.token;
  const hint = token ? `\nClients need: export REINS_TOKEN=${token}` : "";
  console.log(flags.json ? JSON.stringify({ name, url, token }) : `Serving ${name} at ${url}${hint}`);
  const result = await serving.finished;
  if (flags.json) console.log(JSON.stringify(result));
  if (result.fault) process.exitCode = stoppedByGateStatus;
}

export function addServeCommand(program: Command): void {
  withSignalFlags(program.command("serve"))
    .description("offer a simulation, or a robot behind the gate, to reins train, Gymnasium and LeRobot")
    .argument("[environment]", "a Gymnasium id, an experiment file, or a policy file for its task")
    .option("--robot <file>", "serve this robot in real time; with no task, actions are joint targets")
    .option("--arm", "let a physical robot move; without this nothing is sent")
    .option("--listen <address>", "PORT, HOST or HOST:PORT (default: 127.0.0.1:7790)")
    .option("--link-timeout <seconds>", "stop the robot when its client's link is silent (default: 2)", positiveNumber)
    .option("--task <file>", "a policy's task module, if it was written as one")
    .option("--python <path>", "your own Python for the simulator")
    .option("--json", "begin with the address and end with the result, as JSON")
    .action(serveCommand);
}
