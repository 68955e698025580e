import type { Loop } from "./loop.js";

/** Ctrl-Z is among them, because a suspended process cannot brake. */
const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"] as const;

/** Shells and npm often deliver one signal twice. Only a repeat after this long means that a person insists. */
const insistingAfterMs = 5000;

/**
 * Until the returned function is called, a signal or an uncaught error brakes the robot instead of ending the process.
 * `end` should close the loop once it is at rest.
 */
export function stopOnProcessEvents(
  loop: Pick<Loop, "stop" | "fail">,
  end: (signal?: NodeJS.Signals) => void,
): () => void {
  let firstSignalMs: number | undefined;

  function onSignal(signal: NodeJS.Signals): void {
    firstSignalMs ??= performance.now();
    if (performance.now() - firstSignalMs > insistingAfterMs) {
      detach();
      process.kill(process.pid, signal);
    }
    loop.stop(`received ${signal}`);
    end(signal);
  }

  function onError(error: unknown): void {
    loop.fail(error);
    end();
  }

  function detach(): void {
    for (const signal of signals) process.off(signal, onSignal);
    process.off("uncaughtException", onError);
  }

  for (const signal of signals) process.on(signal, onSignal);
  process.on("uncaughtException", onError);
  return detach;
}
