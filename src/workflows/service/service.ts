import { hash } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import type { Policy } from "../../core/policy.js";
import { decodePolicy } from "../../policy/file.js";
import { readPolicyFile } from "../../policy/load.js";
import { linkNetwork } from "../../policy/network.js";
import type { SessionStatus } from "../../robot/loop/session.js";
import { closingOnError } from "../connect.js";
import type { TaskOptions } from "../connect-task.js";
import { type ControlOptions, ControlServer, type Controlled } from "../control/control-server.js";
import { loadRobot } from "../drivers.js";
import { type PolicyRun, startRun } from "../run.js";
import { StateFolder } from "./state-folder.js";
import { SystemdNotices } from "./systemd-notices.js";

export interface LogEntry {
  readonly level: "info" | "warn" | "error";
  readonly event: "listening" | "phase" | "order" | "policy" | "message" | "failed";
  readonly message: string;
  readonly [detail: string]: unknown;
}

export interface ServiceOptions extends Omit<TaskOptions, "arm" | "report">, Pick<ControlOptions, "listen" | "ui"> {
  /** The folder for the token, a swapped policy and faults' records. By default ~/.local/state/reins. */
  readonly state?: string | undefined;
  /** A recording's folder, to which each episode is added. */
  readonly record?: string | undefined;
  /** It is called on the loop's thread, so it must not block. */
  readonly log?: ((entry: LogEntry) => void) | undefined;
}

export interface Service extends PolicyRun {
  readonly url: string;
  readonly token: string;
}

type Log = (entry: LogEntry) => void;

/** A swapped policy outlives a restart, until the file that it replaced is itself changed. */
async function latestPolicy(
  path: string,
  state: StateFolder,
): Promise<{ policy: Policy; path: string; sha256: string; keptPath: string }> {
  const named = await readPolicyFile(path);
  const keptPath = state.file(`swapped-for-${hash("sha256", named.bytes).slice(0, 16)}.onnx`);
  for (const name of readdirSync(state.path)) {
    if (/^swapped-for-[\da-f]{16}\.onnx$/.test(name) && state.file(name) !== keptPath) rmSync(state.file(name));
  }
  const file = existsSync(keptPath) ? await readPolicyFile(keptPath) : named;
  return { policy: decodePolicy(file.bytes, file.path), path: file.path, sha256: hash("sha256", file.bytes), keptPath };
}

/** The loop has ticked and the server has taken the last sample, which together are the service's health. */
function watcher(notices: SystemdNotices, log: Log): (status: SessionStatus) => void {
  let shown: string | undefined;
  return ({ phase, fault }) => {
    const message = fault ? `${phase}: ${fault.message}` : phase;
    if (message !== shown) {
      log({ level: fault && fault.rule !== "operator" ? "error" : "info", event: "phase", message, phase, fault });
      notices.show((shown = message));
    }
    notices.alive();
  };
}

function controlledBy(run: PolicyRun, policy: Policy, log: Log): Controlled {
  return {
    ...run,
    order(order) {
      // Stops have no limit on their rate, and must not fill the disk.
      if (order !== "stop" || !run.status().fault) log({ level: "info", event: "order", message: order });
      return run.order(order);
    },
    takePolicy(result) {
      if ("refusal" in result) return log({ level: "warn", event: "policy", message: result.refusal });
      // The task and the gate keep their state, so the motion carries on within its limits.
      policy.act = linkNetwork(result.network);
      policy.trainedRange = result.trainedRange;
      log({ level: "info", event: "policy", message: "Swapped in a new policy.", sha256: result.sha256 });
    },
  };
}

/** Runs a policy that starts disarmed and takes its orders over HTTP. Under systemd it also reports its health. */
export async function startService(policyPath: string, options: ServiceOptions): Promise<Service> {
  const { listen, ui, log = () => {}, allowTighterLimits = false, ...rest } = options;
  const report = (message: string): void => log({ level: "info", event: "message", message });
  const { limits } = loadRobot(options.robot);
  const state = new StateFolder(options.state);
  const opened: { close(): unknown }[] = [await state.open()];
  const close = async (): Promise<void> => {
    for (const part of opened.toReversed()) await part.close();
  };

  return closingOnError({ close }, async () => {
    const { policy, path, sha256, keptPath } = await latestPolicy(policyPath, state);
    const swapping = { running: policy.spec, sha256, keptPath, limits, allowTighterLimits };
    const server = await ControlServer.open(limits, { listen, ui, token: state.read("token"), swapping });
    const { url, token } = server;
    const notices = new SystemdNotices((message) => log({ level: "error", event: "message", message }));
    opened.push(server, notices);
    state.write("address", JSON.stringify(server.address));

    const fixed = { arm: true, waitForArm: true, faultFolder: state.file("faults") };
    const run = await startRun(policy, { ...rest, ...fixed, allowTighterLimits, report });
    server.attach(controlledBy(run, policy, log), watcher(notices, log));
    log({ level: "info", event: "policy", message: `Loaded ${path}.`, sha256 });
    log({ level: "info", event: "listening", message: `Listening at ${url}.`, url });
    return { ...run, url, token, finished: run.finished.finally(close) };
  });
}
