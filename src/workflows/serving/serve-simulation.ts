import { InputError } from "../../core/errors.js";
import type { ServeOptions, ServeResult, Serving } from "../serve.js";
import { type Listening, startServer } from "./server.js";
import { offerSimulation, type OpenCopies } from "./simulation-guest.js";

export async function serveSimulation(
  open: OpenCopies,
  { linkTimeoutSeconds = 60 }: ServeOptions,
  listening: Listening,
): Promise<Serving> {
  const { name, admit } = await offerSimulation(open);
  // A call can hold the saved state of thousands of copies.
  const limits = { linkTimeoutSeconds, maxMessageBytes: 64 * 2 ** 20, callsPerSecond: 50_000 };
  const server = await startServer({ ...listening, ...limits, cameras: [] }, admit);
  const finished = server.ended.then(() => ({ fault: null }));
  const refuse = (): never => {
    throw new InputError(`${name} is served as a simulation, which has no operator.`);
  };
  const close = (): Promise<ServeResult> => {
    server.close();
    return finished;
  };
  const { token } = listening;
  return {
    name,
    url: server.url,
    token,
    finished,
    close,
    fault: () => null,
    stop: refuse,
    arm: refuse,
    setSignals: refuse,
  };
}
