import type { Chart, Figure, Line, Sheet, Table } from "./content.js";
import { formatNumber, formatShare } from "./format.js";
import type { Scalar } from "./scalar-log.js";
import { Thinner } from "./thinning.js";

export interface ShownRun {
  readonly label: string;
  /** The environment or task. */
  readonly name: string;
  readonly seed?: number | undefined;
  /** Runs with the same text here differ only by chance, so their mean is drawn. */
  readonly experiment: string;
  readonly scalars: ReadonlyMap<string, Scalar>;
}

const panels: (Pick<Chart, "title" | "wide" | "logarithmic"> & { tag: string })[] = [
  { tag: "train/return", title: "Return", wide: true },
  { tag: "eval/return", title: "Evaluation return" },
  { tag: "eval/successRate", title: "Evaluation success rate" },
  { tag: "train/success", title: "Success" },
  { tag: "loss/critic", title: "Critic loss", logarithmic: true },
  { tag: "loss/actor", title: "Actor loss" },
  { tag: "loss/cloning", title: "Cloning loss" },
  { tag: "temperature", title: "Temperature", logarithmic: true },
  { tag: "entropy", title: "Entropy" },
  { tag: "train/stepsPerSecond", title: "Steps a second", logarithmic: true },
];

const mostRows = 1000;
/** Each run adds this many rows at least, and otherwise they share `mostRows` times 4. */
const leastRows = 200;

function thinned({ steps, values }: Scalar, rows: number): Table {
  const thinner = new Thinner(1, rows);
  steps.forEach((step, index) => thinner.add(step, [values[index]]));
  return thinner.table();
}

/** At the first run's steps, wherever every run has values. The others are read between their neighbouring points. */
export function meanOf(scalars: readonly Scalar[]): Scalar {
  const steps = scalars[0].steps.filter((step) =>
    scalars.every((it) => it.steps[0] <= step && step <= it.steps.at(-1)!),
  );
  const means = steps.map(() => 0);
  for (const { steps: own, values } of scalars) {
    let next = 0;
    steps.forEach((step, index) => {
      while (own[next] < step) next++;
      const back = own[next] === step ? 0 : (values[next] - values[next - 1]) / (own[next] - own[next - 1]);
      means[index] += (values[next] - back * (own[next] - step)) / scalars.length;
    });
  }
  return { steps, values: means };
}

function linesOf(runs: readonly ShownRun[], tag: string): (Line & { scalar: Scalar })[] {
  const isEvaluation = tag.startsWith("eval/");
  const logged = runs.flatMap(({ label, scalars }, colour) => {
    const scalar = scalars.get(tag);
    return scalar ? { label, colour, scalar, style: isEvaluation ? ("dots" as const) : undefined } : [];
  });
  if (runs.length === 1) return logged.map((line) => ({ ...line, label: "" }));
  if (logged.length < 2 || runs.some(({ experiment }) => experiment !== runs[0].experiment)) return logged;
  const mean = {
    label: "mean",
    colour: -1,
    style: "bold",
    scalar: meanOf(logged.map(({ scalar }) => scalar)),
  } as const;
  return [...logged.map((line) => ({ ...line, style: "faint" as const })), mean];
}

function chartsOf(runs: readonly ShownRun[]): Chart[] {
  const rows = Math.max(leastRows, Math.min(mostRows, (4 * mostRows) / runs.length));
  return panels.flatMap(({ tag, ...panel }) => {
    const drawn = linesOf(runs, tag);
    if (drawn.length === 0) return [];
    return {
      ...panel,
      logarithmic: panel.logarithmic && drawn.every(({ scalar }) => scalar.values.every((value) => value > 0)),
      xUnit: "steps",
      lines: drawn.map(({ label, colour, style }) => ({ label, colour, style })),
      tables: drawn.map(({ scalar }) => thinned(scalar, rows)),
    };
  });
}

function stepsOf({ scalars }: Pick<ShownRun, "scalars">): number {
  return Math.max(0, ...[...scalars.values()].map(({ steps }) => steps.at(-1)!));
}

const summaries = [
  ["Return", "train/return", formatNumber],
  ["Evaluation return", "eval/return", formatNumber],
  ["Success rate", "eval/successRate", formatShare],
  ["Steps a second", "train/stepsPerSecond", formatNumber],
] as const;

/** Return, losses, temperature and speed, of one run or of several on the same axes. */
export function trainingSheet(runs: readonly ShownRun[]): Sheet {
  const logged = summaries.filter(([, tag]) => runs.some(({ scalars }) => scalars.has(tag)));
  const figuresOf = (run: ShownRun): Figure[] => [
    ["Steps", formatNumber(stepsOf(run))],
    ...logged.map(([label, tag, format]): Figure => [label, format(run.scalars.get(tag)?.values.at(-1))]),
  ];
  const [first] = runs;
  const common = { title: [...new Set(runs.map(({ name }) => name))].join(", "), charts: chartsOf(runs) };
  if (runs.length === 1) {
    const subtitle = first.seed === undefined ? first.label : `${first.label}, seed ${first.seed}`;
    return { ...common, subtitle, figures: figuresOf(first) };
  }
  const listing = {
    headings: ["Run", "Seed", ...figuresOf(first).map(([label]) => label)],
    rows: runs.map((run) => ({
      cells: [run.label, String(run.seed ?? ""), ...figuresOf(run).map(([, text]) => text)],
    })),
  };
  return { ...common, subtitle: `${runs.length} runs`, figures: [], listing };
}
