import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { openGymnasium } from "../../adapters/mujoco/index.js";
import { SidecarProcess } from "../../adapters/mujoco/process.js";
import { replies, requests, subprotocol } from "../../adapters/mujoco/protocol.js";
import { adapterVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { packagePath } from "../../src/core/package.js";
import { act, fixtures, open } from "./support.js";

const patiently = { timeout: 60_000 };
const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);

test.each([
  ["raise", /Traceback.*probes\.py", line \d+, in misbehave.*ValueError: the floor is missing/s, 30],
  ["nan", /non-finite/, 30],
  ["exit", /stopped \(exit status 7\)/, 30],
  ["native", /no answer for 3 s.*probes\.py", line \d+ in misbehave/s, 3],
])("the fault %s gives an error, and a save from before the failed step", async (fault, message, timeoutSeconds) => {
  const walk = await open("probes:Walk", { fault }, { copies: 2, timeoutSeconds });
  await walk.reset([1, 2]);
  await act(walk, 3, 4);
  await expect(act(walk, 1, 99)).rejects.toThrow(message);
  await expect(act(walk, 1, 1)).rejects.toThrow(/failed/);

  const fresh = await open("probes:Walk", {}, { copies: 2 });
  await fresh.restore(await walk.save());
  expect([...(await act(fresh, 1, 1)).observations]).toEqual([5, 7]);
});

test("a sidecar killed between calls fails the next one", async () => {
  const walk = await open("probes:Walk");
  await walk.reset([0]);
  await act(walk, 99);
  await expect.poll(() => walk.lines.at(-1), patiently).toMatch(/^pid/);
  process.kill(Number(walk.lines.at(-1).slice(4)), "SIGKILL");
  await expect(act(walk, 1)).rejects.toThrow(/stopped \(SIGKILL\)/);
});

test("an interpreter that does not exist is named", async () => {
  const opening = openGymnasium({ kind: "gymnasium", id: "x", options: {} }, { copies: 1, python: "/no/python" });
  await expect(opening).rejects.toThrow('Cannot run the Python "/no/python"');
});

/** Runs `script` in a Node process that leads its own group, as a command in a terminal does. */
async function startParent(fault, script) {
  const program = `
    import { openGymnasium } from "${pathToFileURL(packagePath("dist/adapters/mujoco/index.js")).href}";
    const source = { kind: "gymnasium", id: "probes:Walk", options: { fault: "${fault}" } };
    const walk = await openGymnasium(source, { copies: 1, report: (line) => /^pid/.test(line) && console.log(line) });
    await walk.reset([0]);
    await walk.step(Float32Array.of(99));
    ${script}`;
  const parent = spawn(process.execPath, ["--input-type=module", "-e", program], { cwd: fixtures, detached: true });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const lines = createInterface({ input: parent.stdout })[Symbol.asyncIterator]();
  return { parent, nextLine: async () => (await lines.next()).value };
}

test.each(process.platform === "linux" ? ["sleep", "native"] : ["sleep"])(
  "a sidecar stuck in the user's code (%s) ends when its parent is killed",
  async (fault) => {
    const { parent, nextLine } = await startParent(fault, "");
    const pid = (await nextLine()).slice(4);
    expect(isRunning(pid)).toBe(true);
    parent.kill("SIGKILL");
    await expect.poll(() => isRunning(pid), patiently).toBe(false);
  },
);

test("Ctrl-C leaves the sidecar working, and one left open does not keep Node alive", async () => {
  const { parent, nextLine } = await startParent(
    "none",
    `const waiting = setInterval(() => {}, 1000);
    await new Promise((resolve) => process.on("SIGINT", resolve) && console.log("waiting"));
    clearInterval(waiting);
    console.log("at", (await walk.step(Float32Array.of(1))).observations[0]);`,
  );
  const exited = once(parent, "exit");
  expect([await nextLine(), await nextLine()]).toContain("waiting");
  process.kill(-parent.pid!, "SIGINT");
  expect(await nextLine()).toBe("at 100");
  expect(await exited).toEqual([0, null]);
});

test("only a caller with the token, no browser origin and the right version gets in", async () => {
  const sidecar = new SidecarProcess(pythonIn(await adapterVenv("simulation", {})));
  onTestFinished(() => sidecar.stop("SIGTERM").then(() => {}));
  const url = `ws://127.0.0.1:${await sidecar.port}`;
  const authorization = `Bearer ${sidecar.token}`;
  const connect = (headers, protocol = subprotocol) => {
    const socket = new WebSocket(url, protocol, { headers });
    return once(socket, "open").then(() => socket);
  };
  await expect(connect({})).rejects.toThrow("401");
  await expect(connect({ authorization: "Bearer guess" })).rejects.toThrow("401");
  await expect(connect({ authorization, origin: "http://localhost" })).rejects.toThrow("403");
  await expect(connect({ authorization }, "reins.v0")).rejects.toThrow("400");

  // An ordinary client, which masks its messages.
  const socket = await connect({ authorization });
  socket.send(
    requests.encode({ openGymnasium: { id: "Pendulum-v1", optionsJson: "{}", copies: 1, moduleFolders: [] } }),
  );
  const [reply] = await once(socket, "message");
  expect(replies.decode(reply).environment.action.high).toEqual([2]);
  socket.terminate();
});
