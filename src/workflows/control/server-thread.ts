// A robot's HTTP server, on a thread of its own.
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../core/errors.js";
import { EventStream } from "../../monitor/http/event-stream.js";
import { type Route, startListener } from "../../monitor/http/listener.js";
import { pageRoute } from "../../monitor/page/route.js";
import { LoopLink } from "./loop-link.js";
import type { FromServer, ServerSetup } from "./messages.js";
import { controlRoutes } from "./routes.js";

const setup = workerData as ServerSetup;
const { robot, address, token } = setup;
const port = parentPort!;
const loop = new LoopLink(port, setup.sampleWaits);
const live = new EventStream();
loop.on("sample", (sample) => live.send("sample", sample));
loop.once("close", (status) => status && live.end("end", status));

const routes: Route[] = [
  { method: "GET", path: "/api/live", access: "read", handle: ({ response }) => live.add(response, { robot }) },
  { method: "POST", path: "/api/stop", access: "stop", handle: () => loop.stop() },
  ...controlRoutes(loop, setup),
];
if (setup.ui) routes.push(pageRoute("robot"));

try {
  const listener = await startListener({ address, token, routes });
  // What was written in this turn, such as the last sample, is sent first.
  loop.once("close", () => setImmediate(() => void listener.close().then(() => port.close())));
  port.postMessage({ kind: "listening", address: listener.address } satisfies FromServer);
} catch (error) {
  port.postMessage({ kind: "refused", text: messageOf(error) } satisfies FromServer);
  port.close();
}
