import { once } from "node:events";
import { InputError, messageOf } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import { newToken } from "../../core/token.js";
import { startWorker } from "../../core/worker.js";
import { type Address, parseAddress } from "../../monitor/http/address.js";
import { checkToken } from "../../monitor/http/guard.js";
import { announcePage, type PageOptions } from "../../monitor/page/pairing.js";

/** Beside a robot's, so that one machine can show both. */
const defaultPort = 7781;

export interface TrainingPage {
  /** Follows the run in this folder. */
  show(folder: string): void;
  close(): Promise<void>;
}

/** The page has a thread of its own and reads the run's log, so training and the page never wait for each other. */
export async function openTrainingPage(options: PageOptions, report?: Reporter): Promise<TrainingPage> {
  const { listen, token = newToken() } = options;
  const setup = { address: parseAddress(listen, defaultPort), token: checkToken(token) };
  const worker = startWorker(new URL("./training-thread.js", import.meta.url), setup);
  const exited = new Promise<void>((resolve) => worker.once("exit", () => resolve()));
  const [addressOrRefusal] = (await once(worker, "message")) as [Address | string];
  if (typeof addressOrRefusal === "string") throw new InputError(addressOrRefusal);
  worker.on("error", (error) => report?.(`The page has failed, and training goes on: ${messageOf(error)}`));
  announcePage(addressOrRefusal, token, report);
  return {
    show: (folder) => worker.postMessage(folder),
    close() {
      worker.postMessage(null);
      return exited;
    },
  };
}
