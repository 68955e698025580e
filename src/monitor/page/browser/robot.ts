import type { JointMode } from "../../../core/limits.js";
import type { Figure, Table } from "../content.js";
import { formatNumber } from "../format.js";
import { jointChart, type ShownJoint, timingChart } from "../joint-chart.js";
import { element, Heading, setText } from "./dom.js";
import { follow, type LinkState } from "./link.js";
import { Plot } from "./plot.js";
import { StopButton } from "./stop-button.js";

// What the page uses of the events at /api/live.
interface Robot {
  readonly name: string;
  readonly rate: number;
  readonly joints: readonly ShownJoint[];
}

interface Status {
  readonly phase: keyof typeof badges;
  readonly fault: { readonly message: string } | null;
  readonly sends: boolean;
  readonly timing: { ticks: number; missedDeadlines: number; latenessUs: Record<"p50" | "p99" | "max", number> };
  readonly limitsEngaged: Readonly<Record<string, number>>;
}

interface Sample extends Status, Record<JointMode | "requested" | "applied" | "engaged", (number | null)[]> {
  readonly seconds: number;
}

const shownSeconds = 10;
/** Drawing less often than samples come leaves a phone free to answer the stop button. */
const drawPeriodMs = 100;

const badges = {
  disarmed: ["Disarmed", "plain"],
  moving: ["Moving", "good"],
  running: ["Running", "good"],
  stopped: ["Stopped", "bad"],
  rehearsal: ["Not armed: nothing is sent", "plain"],
  ended: ["Ended", "plain"],
} as const;

const linkAlerts = {
  lost: ["Link lost", "The robot may still be moving, and the stop button may not reach it."],
  refused: ["Not paired", "The stop button will not work. Open the link that the command printed."],
} as const;

function figuresOf({ timing: { ticks, missedDeadlines, latenessUs } }: Status): Figure[] {
  const inMs = (us: number): string => `${formatNumber(us / 1000)} ms`;
  return [
    ["Ticks", formatNumber(ticks)],
    ["Missed", formatNumber(missedDeadlines)],
    ["Late, median", inMs(latenessUs.p50)],
    ["Late, 99%", inMs(latenessUs.p99)],
    ["Late, worst", inMs(latenessUs.max)],
  ];
}

class RobotView {
  readonly #heading = new Heading();
  readonly #charts = element("section", "charts");
  readonly #stop = new StopButton();
  readonly #alertTitle = element("strong");
  readonly #alertText = element("span");
  readonly #alert = element("p", "alert", this.#alertTitle, this.#alertText);
  #robot: Robot | undefined;
  #plots: Plot[] = [];
  #samples: Sample[] = [];
  #status: Status | undefined;
  #link: LinkState = "live";
  #isDrawDue = false;

  constructor() {
    const { header, figures } = this.#heading;
    this.#alert.hidden = true;
    this.#alert.setAttribute("role", "alert");
    const controls = element("footer", "controls", this.#alert, this.#stop.warning, this.#stop.button);
    document.body.append(element("main", "", header, figures, this.#charts), controls);
  }

  setRobot(robot: Robot): void {
    this.#samples = [];
    if (JSON.stringify(robot) === JSON.stringify(this.#robot)) return;
    this.#robot = robot;
    this.#plots = [...robot.joints.map(jointChart), timingChart].map((layout) => new Plot(layout, { zooms: false }));
    this.#charts.replaceChildren(...this.#plots.map(({ card }) => card));
  }

  addSample(sample: Sample): void {
    const samples = this.#samples;
    samples.push(sample);
    while (sample.seconds - samples[0].seconds > shownSeconds) samples.shift();
    this.setStatus(sample);
  }

  setStatus(status: Status): void {
    this.#status = status;
    this.#showState();
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    setTimeout(() => requestAnimationFrame(() => this.#draw()), drawPeriodMs);
  }

  setLink(link: LinkState): void {
    this.#link = link;
    this.#stop.setEnded(link === "ended");
    this.#showState();
  }

  #showState(): void {
    const { phase = "disarmed", fault, sends } = this.#status ?? {};
    const isRehearsal = !sends && (phase === "moving" || phase === "running");
    const linkAlert = this.#link === "lost" || this.#link === "refused" ? linkAlerts[this.#link] : undefined;
    const [state, tone] = linkAlert ? [linkAlert[0], "bad" as const] : badges[isRehearsal ? "rehearsal" : phase];
    this.#heading.showState(state, tone);
    const alert = linkAlert ?? (fault && ["Stopped", fault.message]);
    this.#alert.hidden = !alert;
    setText(this.#alertTitle, alert?.[0] ?? "");
    setText(this.#alertText, alert?.[1] ?? "");
  }

  #draw(): void {
    this.#isDrawDue = false;
    const [{ name, rate, joints }, status, samples] = [this.#robot!, this.#status!, this.#samples];
    const engaged = Object.entries(status.limitsEngaged).flatMap(([limit, ticks]) =>
      ticks > 0 ? `${limit} ${formatNumber(ticks)}` : [],
    );
    this.#heading.show(name, `${rate} Hz. Ticks limited: ${engaged.join(", ") || "none"}`, figuresOf(status));

    const x = samples.map(({ seconds }) => seconds - samples[samples.length - 1].seconds);
    const tables = joints.map(({ mode }, joint): Table => [
      x,
      samples.map(({ engaged }) => (engaged[joint] ? 1 : 0)),
      ...(["requested", "applied", mode] as const).map((column) => samples.map((sample) => sample[column][joint])),
    ]);
    const gapsMs = samples.map(({ seconds, timing }, index) => {
      const before = samples[index - 1];
      const ticks = before ? timing.ticks - before.timing.ticks : 0;
      return ticks > 0 ? (1000 * (seconds - before.seconds)) / ticks : null;
    });
    tables.push([x, gapsMs]);
    this.#plots.forEach((plot, index) => plot.show([tables[index]], [-shownSeconds, 0]));
  }
}

export function showRobot(): void {
  const view = new RobotView();
  const handlers = {
    robot: (robot: Robot) => view.setRobot(robot),
    sample: (sample: Sample) => view.addSample(sample),
    end: (status: Status) => view.setStatus(status),
  };
  follow("sample", handlers, (link) => view.setLink(link));
}
