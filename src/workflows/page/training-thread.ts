// Serves the page of a training run. It is sent the run's folder, and then null when the run has ended.
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../core/errors.js";
import type { Address } from "../../monitor/http/address.js";
import { EventStream } from "../../monitor/http/event-stream.js";
import { type Route, startListener } from "../../monitor/http/listener.js";
import type { Sheet } from "../../monitor/page/content.js";
import { pageRoute } from "../../monitor/page/route.js";
import { trainingSheet } from "../../monitor/page/training-sheet.js";
import { RunFolder } from "../../store/run-folder.js";
import { readRun } from "./shown-run.js";

const pulsePeriodMs = 200;
/** However long the run, plotting it takes at most this share of a core. */
const mostShareBusy = 0.02;

const port = parentPort!;
const live = new EventStream();
let run: ReturnType<typeof readRun> | undefined;
let sheet: Sheet = { title: "Starting", subtitle: "", figures: [], charts: [] };
let dueMs = 0;

function publish(): void {
  if (!run) return;
  const startMs = performance.now();
  live.send("sheet", (sheet = trainingSheet([run])));
  dueMs = startMs + (performance.now() - startMs) / mostShareBusy;
}

const routes: Route[] = [
  pageRoute("training"),
  { method: "GET", path: "/api/live", access: "read", handle: ({ response }) => live.add(response, { sheet }) },
];

try {
  const listener = await startListener({ ...(workerData as { address: Address; token: string }), routes });
  const timer = setInterval(() => {
    live.send("pulse", null);
    if (performance.now() >= dueMs && run?.refresh()) publish();
  }, pulsePeriodMs);
  port.on("message", (folder: string | null) => {
    if (folder !== null) run = readRun(new RunFolder(folder));
    run?.refresh();
    publish();
    if (folder !== null) return;
    clearInterval(timer);
    live.end("end", null);
    // The last sheet is large, and takes a while to send.
    setTimeout(() => void listener.close().then(() => port.close()), pulsePeriodMs);
  });
  port.postMessage(listener.address);
} catch (error) {
  port.postMessage(messageOf(error));
  port.close();
}
