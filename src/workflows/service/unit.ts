import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, resolve } from "node:path";
import { InputError, messageOf } from "../../core/errors.js";
import { packagePath } from "../../core/package.js";
import { parseAddress } from "../../monitor/http/address.js";
import { loadPolicy } from "../../policy/load.js";
import { checkFit } from "../policy-fit.js";
import { loadRobot } from "../drivers.js";
import type { ServiceOptions } from "./service.js";
import { StateFolder } from "./state-folder.js";

type PassedOn = "state" | "listen" | "ui" | "record" | "taskFile" | "python" | "allowTighterLimits";

export interface UnitOptions extends Pick<ServiceOptions, PassedOn | "signalTimeoutSeconds"> {
  /** The path of the robot file. */
  readonly robot: string;
  /** A new file. By default reins.service in the working folder. */
  readonly out?: string | undefined;
  /** The script that is the `reins` command. By default, this package's. */
  readonly command?: string | undefined;
}

/** They decide where the simulator is found. */
const inheritedVariables = ["REINS_CACHE", "XDG_CACHE_HOME"];

/** One word, in which systemd finds no specifier, escape or end of line. */
function quoted(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `"${text
    .replace(/["\\]/g, "\\$&")
    .replace(/\p{Cc}/gu, escape)
    .replaceAll("%", "%%")}"`;
}

function commandLine(policy: string, options: UnitOptions): string {
  const { robot, record, taskFile, python, listen, signalTimeoutSeconds } = options;
  const flags = {
    robot: resolve(robot),
    state: new StateFolder(options.state).path,
    record: record && resolve(record),
    task: taskFile && resolve(taskFile),
    python: python?.includes("/") ? resolve(python) : python,
    listen,
    "signal-timeout": signalTimeoutSeconds,
  };
  const words = [
    resolve(options.command ?? packagePath("dist/src/cli/main.js")),
    "service",
    "run",
    resolve(policy),
    ...Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
    ...(options.ui ? ["--ui"] : []),
    ...(options.allowTighterLimits ? ["--allow-tighter-limits"] : []),
  ];
  // Variables are expanded in the arguments only.
  return [process.execPath, ...words.map((word) => word.replace(/\$/g, "$&$&"))].map(quoted).join(" ");
}

function unitText(policy: string, options: UnitOptions, name: string, rate: number): string {
  const environment = inheritedVariables.flatMap((variable) =>
    process.env[variable] ? `Environment=${quoted(`${variable}=${process.env[variable]}`)}\n` : [],
  );
  return `[Unit]
Description=Reins (${name.replace(/\p{Cc}/gu, " ").replaceAll("%", "%%")})
After=network.target
# The robot may be switched on long after the computer.
StartLimitIntervalSec=0

[Service]
Type=notify
NotifyAccess=all
User=${userInfo().uid}
${environment.join("")}ExecStart=${commandLine(policy, options)}
WatchdogSec=${Math.max(5, Math.ceil(10 / rate))}
# It always starts disarmed.
Restart=always
RestartSec=2
# Only the main process is signalled, so that it can brake.
KillMode=mixed
NoNewPrivileges=yes
SyslogIdentifier=reins

[Install]
WantedBy=multi-user.target
`;
}

/** Checks a policy against a robot file, and writes a systemd unit that runs them as this user. It installs nothing. */
export async function writeServiceUnit(policy: string, options: UnitOptions): Promise<{ unit: string }> {
  const unit = resolve(options.out ?? "reins.service");
  if (!/^\w[\w.-]{0,200}\.service$/.test(basename(unit))) {
    throw new InputError(`Expected a unit's name such as left-arm.service, found ${JSON.stringify(basename(unit))}.`);
  }
  parseAddress(options.listen, 0);
  const robot = loadRobot(options.robot);
  await checkFit((await loadPolicy(policy)).spec, robot, options);
  const text = unitText(policy, options, robot.limits.name, robot.limits.rate);
  try {
    writeFileSync(unit, text, { flag: "wx" });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new InputError(`Cannot write ${unit}: ${exists ? "it already exists. Delete it first" : messageOf(error)}.`);
  }
  return { unit };
}
