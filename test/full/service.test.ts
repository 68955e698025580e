import { execFileSync, spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { runBare, virtualArm } from "../policy/support.js";
import { write } from "../robot/support.js";
import { call, eventually, followingPolicy, runService } from "../service/support.js";
import { serveIdeal } from "../ros/support.js";
import { reins, scratchFolder } from "../support/cli.js";
import { twoLink } from "../support/fake-robot.js";

const name = 'a "%h" $HOME \\\nExecStartPre=/bin/false\n\\';
const patient = { ...twoLink, name, deadlineSeconds: 10, staleSeconds: 10, latencySeconds: 2 };
const systemPython = "/usr/bin/python3";

function started(command, args, options = {}) {
  const child = spawn(command, args, options);
  const output = { text: "" };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output.text += data));
  onTestFinished(() => void child.kill("SIGKILL"));
  return output;
}

test("the unit passes systemd-analyze verify, which reads odd names and paths as text", async () => {
  const odd = `${name}/arm.yaml`;
  const cwd = dirname(write({ "policy.onnx": await followingPolicy(1), [odd]: stringify(patient) }));
  const args = ["service", "policy.onnx", "--robot", odd, "--state", "state", "--json"];
  const { json, stderr } = await reins(args, { cwd });
  expect(json?.unit, stderr).toBe(join(cwd, "reins.service"));
  const verify = (env) => spawnSync("systemd-analyze", ["verify", json.unit], { encoding: "utf8", env });
  expect(verify(process.env)).toMatchObject({ status: 0, stdout: "", stderr: "" });

  const { stdout: parsed } = verify({ ...process.env, SYSTEMD_LOG_LEVEL: "debug" });
  expect(parsed).toContain('Description: Reins (a "%h" $HOME \\ ExecStartPre=/bin/false \\)');
  expect(parsed).not.toContain("-> ExecStartPre");
  // As systemd shows it. It makes one dollar of two when it starts the command.
  expect(parsed).toContain(String.raw`"--robot=${cwd}/a \"%h\" \$\$HOME \\\nExecStartPre=/bin/false\n\\/arm.yaml"`);
  expect(await reins(args, { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
});

test("systemd is told of readiness, and of life only while the loop ticks; Prometheus reads the metrics", async () => {
  const socket = join(scratchFolder(), "notify");
  const receiver = `import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); s.bind(sys.argv[1]); print("bound", flush=True)
while True: print(s.recv(4096).decode(), flush=True)`;
  const notices = started(systemPython, ["-c", receiver, socket]);
  await eventually(() => expect(notices.text).toContain("bound"));
  const beats = () => notices.text.split("WATCHDOG=1").length - 1;

  const { file } = await serveIdeal({}, patient);
  const cwd = dirname(write({ "policy.onnx": await followingPolicy(1), "arm.yaml": stringify(file) }));
  const env = { ...process.env, NOTIFY_SOCKET: socket, WATCHDOG_USEC: "1000000" };
  const { child, finished, url } = await runService(["policy.onnx", "--robot", "arm.yaml", "--state", "s"], {
    cwd,
    env,
  });
  await eventually(() => expect(beats()).toBeGreaterThan(2));
  expect(notices.text).toMatch(/STATUS=disarmed\n[^]*READY=1\n[^]*WATCHDOG=1/);

  const reader = `import json, sys
from prometheus_client.parser import text_string_to_metric_families as read
print(json.dumps([[s.name, s.labels, s.value] for family in read(sys.stdin.read()) for s in family.samples]))`;
  const input = (await call(`${url}/metrics`)).text;
  const samples = JSON.parse(execFileSync(systemPython, ["-c", reader], { input, encoding: "utf8" }));
  expect(samples).toContainEqual(["reins_phase", { robot: name, phase: "disarmed" }, 1]);
  expect(samples).toContainEqual(["reins_joint_position", { robot: name, joint: "elbow" }, 0]);

  child.kill("SIGTERM");
  expect((await finished).status).toBe(0);
  await eventually(() => expect(notices.text).toContain("STOPPING=1"));

  const hanging = `import { createRobotState, startService } from ${JSON.stringify(import.meta.dirname + "/../../dist/src/index.js")};
    const spec = { type: "own", physical: true, measures: ["position"], commandTimeoutSeconds: null };
    let reads = 0;
    const driver = { spec, state: createRobotState(2), read: () => (++reads < 50 ? undefined : new Promise(() => {})) };
    console.log((await startService("policy.onnx", { robot: "arm.yaml", driver, state: "s", listen: 0 })).url);`;
  const hung = started(process.execPath, ["--input-type=module", "-e", hanging], { cwd, env });
  await eventually(() => expect(notices.text.split("READY=1"), hung.text).toHaveLength(3));
  await eventually(async () => expect((await call(`${hung.text.trim()}/health`)).status).toBe(503));
  const settle = () => new Promise((resolve) => setTimeout(resolve, 1000));
  const before = await settle().then(beats);
  expect(await settle().then(beats)).toBe(before);
});

test("a bundle writes its unit, serves, and swaps with only Node, and keeps its serial port to itself", async () => {
  const robot = { ...patient, name: "arm", rate: 5, driver: { type: "mujoco" } };
  const policyFor = (sign) => followingPolicy(sign, { robot });
  const files = { "arm.yaml": stringify({ ...robot, joints: robot.joints.map((it, at) => ({ ...it, id: at + 1 })) }) };
  const cwd = dirname(write({ ...files, "a.onnx": await policyFor(1), "b.onnx": await policyFor(-1) }));
  const virtual = await virtualArm(join(cwd, "arm.yaml"));
  const packed = await reins(["bundle", "a.onnx", "--robot", virtual, "--out", "edge"], { cwd });
  expect(packed.status, packed.stderr).toBe(0);
  const at = (path) => join(cwd, path);
  const service = (...words) =>
    runBare([process.execPath, at("edge/reins.js"), "service", ...words, "--state", at("s")]);

  const flags = ["--robot", at("edge/robot.yaml"), "--listen", "0", "--ui", "--out", at("edge.service")];
  expect(await service(at("edge/policy.onnx"), ...flags)).toMatchObject({ status: 0 });
  const line = /^ExecStart=(.*)$/m.exec(readFileSync(at("edge.service"), "utf8"))[1];
  const [command, ...args] = JSON.parse(`[${line.replaceAll('" "', '","')}]`);
  const logs = started(command, args, { cwd: "/", env: { PATH: cwd, HOME: cwd } });
  await eventually(() => expect(logs.text).toContain('"phase":"disarmed"'));
  for (const words of [["goal", "0.4,0.2,0.5"], ["arm"], ["swap", at("b.onnx")]]) {
    expect(await service(...words)).toMatchObject({ status: 0, stderr: "" });
  }
  const url = (await service("link")).stdout.replace("Page: ", "").trim();
  expect((await call(url)).text).toContain("<html");
  await eventually(async () =>
    expect(JSON.parse((await call(`${url}api/status`)).text).position[0]).toBeLessThan(-0.15),
  );

  const rival = await reins(["run", "a.onnx", "--robot", virtual, "--arm"], { cwd });
  expect(rival.stderr).toContain("another program is using it");
  expect(await service("stop")).toMatchObject({ status: 0, stdout: "Stopped.\n" });
});
