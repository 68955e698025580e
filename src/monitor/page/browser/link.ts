export type LinkState = "live" | "lost" | "refused" | "ended";

const silenceMs = 600;
const checkPeriodMs = 100;
/** A connection that has died silently never reports an error. */
const reconnectMs = 2000;

export function apiUrl(path: string): string {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  return `api/${path}${token ? `?token=${encodeURIComponent(token)}` : ""}`;
}

/**
 * Passes on the server's events, and reconnects for ever. The link is live while the event `pulse` keeps coming, and
 * the event "end" says that the silence after it is meant.
 */
export function follow(
  pulse: string,
  handlers: Readonly<Record<string, (data: never) => void>>,
  onState: (state: LinkState) => void,
): void {
  let source: EventSource | undefined;
  let state: LinkState | undefined;
  let [heardMs, checkedMs, connectedMs] = [performance.now(), performance.now(), -Infinity];

  function enter(next: LinkState): void {
    document.body.classList.toggle("lost", next === "lost" || next === "refused");
    if (next !== state) onState((state = next));
  }

  function connect(): void {
    source?.close();
    connectedMs = performance.now();
    const opened = (source = new EventSource(apiUrl("live")));
    for (const [name, handle] of Object.entries(handlers)) {
      opened.addEventListener(name, ({ data }) => handle(JSON.parse(data as string) as never));
    }
    opened.addEventListener(pulse, () => {
      heardMs = performance.now();
      enter("live");
    });
    opened.addEventListener("end", () => enter("ended"));
    opened.onerror = () => {
      if (opened.readyState === EventSource.CLOSED) enter("refused");
      else if (state !== "ended") enter("lost");
    };
  }

  function check(): void {
    const nowMs = performance.now();
    // After the page's own stall, events may be waiting, and reconnecting would drop them with the run's last word.
    if (source && nowMs - checkedMs > silenceMs) connectedMs = nowMs;
    checkedMs = nowMs;
    if (nowMs - heardMs > silenceMs && (state ?? "live") === "live") enter("lost");
    // A browser opens six connections to a server at most. Forgotten tabs must leave one for the stop button.
    if (document.hidden) source?.close();
    else if (nowMs - Math.max(heardMs, connectedMs) > reconnectMs) connect();
  }

  document.addEventListener("visibilitychange", () => (document.hidden ? check() : connect()));
  setInterval(check, checkPeriodMs);
  check();
}
