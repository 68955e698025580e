// A real Ray cluster on this computer, in a network namespace that has only loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { adapterVenv, pythonIn } from "../../dist/adapters/mujoco/venv.js";

const head = "127.0.0.2";
export const rayAddress = `${head}:6379`;

const settings = {
  RAY_AUTH_MODE: "token",
  RAY_AUTH_TOKEN: randomUUID(),
  RAY_USAGE_STATS_ENABLED: "0",
  // A dead node is noticed in seconds, not in half a minute.
  RAY_health_check_initial_delay_ms: "1000",
  RAY_health_check_period_ms: "1000",
  RAY_enable_worker_prestart: "0",
};

/** A process and all that descend from it. */
function family(pid) {
  const tasks = readdirSync(`/proc/${pid}/task`);
  const children = tasks.flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return [
    Number(pid),
    ...children.flatMap((child) => {
      try {
        return family(child);
      } catch {
        return [];
      }
    }),
  ];
}

function killFamily(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  for (const pid of family(child.pid)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has gone with its parent.
    }
  }
}

/** Starts with the head node alone. */
export async function startCluster({ cpusEach }) {
  const python = pythonIn(await adapterVenv("ray", { report: console.error }));
  // Short, since Ray keeps its sockets there.
  const folder = mkdtempSync("/tmp/ray-");
  // The namespaces, and every process in them, last until this one's input closes.
  const unshare = ["--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  const holder = spawn("unshare", [...unshare, "sh", "-c", "ip link set lo up && echo ready && read line"], {
    env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const ended = once(holder, "exit");
  const [said] = await Promise.race([once(holder.stdout, "data"), ended]);
  if (!String(said).includes("ready")) throw new Error("Could not make a network namespace.");
  const enter = [
    "--target",
    String(family(holder.pid)[1]),
    "--user",
    "--preserve-credentials",
    "--net",
    "--pid",
    "--mount",
  ];
  const inside = (command, args, env = {}) =>
    spawn("nsenter", [...enter, `--wd=${folder}`, command, ...args], {
      env: { ...process.env, ...settings, RAY_TMPDIR: folder, ...env },
    });
  const interfaces = execFileSync("nsenter", [...enter, "cat", "/proc/net/dev"], { encoding: "utf8" }).match(
    /\w+(?=:)/g,
  );
  if (!interfaces.includes("lo") || interfaces.some((name) => /^(eth|en|wl)/.test(name))) {
    throw new Error(`The namespace has the interfaces ${interfaces.join()}.`);
  }

  async function startNode(address, ...flags) {
    const sizes = [`--num-cpus=${cpusEach}`, "--num-gpus=0", "--object-store-memory=80000000"];
    const common = ["start", "--block", "--disable-usage-stats", `--node-ip-address=${address}`, ...sizes];
    const node = inside(python, ["-u", "-m", "ray.scripts.scripts", ...common, ...flags]);
    let output = "";
    node.stderr.on("data", (text) => (output += text));
    for await (const line of createInterface({ input: node.stdout })) {
      output += `${line}\n`;
      if (!line.includes("block forever")) continue;
      node.stdout.resume();
      return { address, kill: () => killFamily(node) };
    }
    throw new Error(`The node ${address} did not start:\n${output}`);
  }

  async function close() {
    holder.stdin.end();
    await ended;
    rmSync(folder, { recursive: true, force: true });
  }
  let joined = 0;
  const addNode = async () => {
    const node = await startNode(`127.0.0.${3 + joined++}`, `--address=${rayAddress}`);
    // The head learns of its CPUs a moment later.
    await setTimeout(500);
    return node;
  };
  try {
    await startNode(head, "--head", "--port=6379", "--include-dashboard=false", `--temp-dir=${folder}`);
    return { inside, addNode, close };
  } catch (error) {
    await close();
    throw error;
  }
}
