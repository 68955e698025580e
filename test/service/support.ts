import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished, vi } from "vitest";
import { encodePolicy } from "../../src/policy/file.js";
import { pointingPolicy } from "../loop/two-link-task.js";
import { startReins } from "../support/cli.js";
import { layeredNetwork } from "../support/layered-network.mjs";

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** The bytes of a policy that brings the shoulder's angle to `sign` times the goal's y. */
export async function followingPolicy(sign, changes = {}) {
  const { spec } = await pointingPolicy(changes);
  const size = spec.observation.names.length;
  const y = spec.observation.names.findIndex((name) => name.startsWith("goal")) + 1;
  const network = layeredNetwork([size, 1], (_, input) => (input === 0 ? -3 : input === y ? 3 * sign : 0));
  return encodePolicy(spec, network, [new Float32Array(size).fill(0.1).fill(0.2, 1)]);
}

/** Unlike fetch, it can set Host and Origin. */
export async function call(url, method = "GET", headers = {}, body?) {
  const sent = request(url, { method, headers }).on("error", () => {});
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, text: await text(response) };
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Starts `reins service run` and waits until it is disarmed. Every line that it logs must be JSON. */
export async function runService(args, options = {}) {
  const { child, output, finished } = startReins(["service", "run", ...args, "--listen", "0"], options);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await finished;
  });
  const logs = () =>
    output.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  await eventually(() => {
    if (!output.stderr.includes('"phase":"disarmed"')) throw new Error(output.stderr);
  });
  return { child, finished, logs, url: logs().find(({ event }) => event === "listening").url };
}
