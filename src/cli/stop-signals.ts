const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A terminal and npm may both pass on one Ctrl-C, so only a later one means "stop at once". */
const sameKeypressMs = 1000;

/** After `listen`, the first signal aborts `signal`, and a later one ends the process as usual. */
export function stopOnSignals(onStop: () => void): { signal: AbortSignal; listen: () => void; close: () => void } {
  const stop = new AbortController();
  const close = (): void => stopSignals.forEach((signal) => process.off(signal, onSignal));
  const onSignal = (): void => {
    if (stop.signal.aborted) return;
    stop.abort();
    onStop();
    setTimeout(close, sameKeypressMs).unref();
  };
  return { signal: stop.signal, listen: () => stopSignals.forEach((signal) => process.on(signal, onSignal)), close };
}
