import { element } from "./dom.js";
import { apiUrl } from "./link.js";

const patienceMs = 700;
const retryMs = 200;

/** Asks for a stop until the robot confirms it, and says so while it has not. */
export class StopButton {
  readonly button = element("button", "stop", "STOP");
  readonly warning = element(
    "p",
    "alert",
    element("strong", "", "The stop is not confirmed"),
    "Use the hardware stop. This page keeps trying.",
  );
  #isWanted = false;

  constructor() {
    this.warning.hidden = true;
    this.warning.setAttribute("role", "alert");
    // A finger that slides or stays down makes no click.
    this.button.onpointerdown = this.button.onclick = () => this.#press();
    addEventListener("keydown", (event) => {
      if (event.key !== " " && event.key !== "Escape") return;
      event.preventDefault();
      if (!event.repeat) this.#press();
    });
  }

  /** There is nothing left to stop. */
  settle(): void {
    this.#isWanted = false;
    this.warning.hidden = true;
  }

  #press(): void {
    const isRetrying = this.#isWanted;
    this.#isWanted = true;
    void this.#send(!isRetrying);
  }

  async #send(retries: boolean): Promise<void> {
    // Older phones lack AbortSignal.timeout.
    const abort = new AbortController();
    setTimeout(() => abort.abort(), 3 * patienceMs);
    const request = fetch(apiUrl("stop"), { method: "POST", signal: abort.signal });
    const warn = (): void => void (this.warning.hidden = !this.#isWanted);
    const timer = setTimeout(warn, patienceMs);
    const isConfirmed = await request.then(
      ({ ok }) => ok,
      () => false,
    );
    clearTimeout(timer);
    if (isConfirmed) return this.settle();
    warn();
    if (retries) setTimeout(() => void (this.#isWanted && this.#send(true)), retryMs);
  }
}
