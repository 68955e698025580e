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
  #hasEnded = false;

  constructor() {
    this.warning.hidden = true;
    this.warning.setAttribute("role", "alert");
    // A finger that slides or stays down makes no click, and a keyboard or screen reader makes only a click.
    this.button.onpointerdown = () => this.#press();
    this.button.onclick = ({ detail }) => {
      if (detail === 0) this.#press();
    };
    addEventListener("keydown", (event) => {
      if (event.key !== " " && event.key !== "Escape") return;
      event.preventDefault();
      if (!event.repeat) this.#press();
    });
  }

  /** Once the run has ended, a press is still sent, but needs no answer. */
  setEnded(hasEnded: boolean): void {
    this.#hasEnded = hasEnded;
    if (hasEnded) this.#settle();
  }

  #settle(): void {
    this.#isWanted = false;
    this.warning.hidden = true;
  }

  #press(): void {
    const isRetrying = this.#isWanted;
    this.#isWanted = !this.#hasEnded;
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
    if (isConfirmed) return this.#settle();
    warn();
    if (retries) setTimeout(() => void (this.#isWanted && this.#send(true)), retryMs);
  }
}
