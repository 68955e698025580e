import uPlot from "uplot";
import type { ChartLayout, Line, Table } from "../content.js";
import { formatNumber } from "../format.js";
import { element, setText } from "./dom.js";

const palette = ["#2f7ed8", "#e8890c", "#1a9e77", "#c2569e", "#7d6bd9", "#a6761d", "#17a2b8", "#7f8c2b"];
const font = "11px Inter, system-ui, sans-serif";
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 5 });

function themed(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

function colourOf({ colour }: Line): string {
  return colour < 0 ? themed("text") : palette[colour % palette.length];
}

function seriesOf(line: Line): uPlot.Series {
  const { style } = line;
  const stroke = colourOf(line);
  if (style === "shade") {
    const paths = uPlot.paths.stepped!({ align: 1 });
    return { scale: "shade", width: 0, fill: `${stroke}1c`, paths, points: { show: false } };
  }
  return {
    stroke: style === "faint" ? `${stroke}90` : stroke,
    width: style === "bold" ? 2.25 : style === "faint" ? 1 : 1.5,
    dash: style === "dashed" ? [4 * devicePixelRatio, 3 * devicePixelRatio] : [],
    // A line of one point would not show.
    points: { show: (plot) => style === "dots" || plot.data[0].length === 1, size: 6, fill: stroke },
  };
}

function axisOf(label: (value: number) => string, rest: uPlot.Axis): uPlot.Axis {
  const values = (_: uPlot, splits: (number | null)[]): string[] => splits.map((it) => (it === null ? "" : label(it)));
  return {
    font,
    values,
    stroke: themed("dim"),
    grid: { stroke: themed("grid"), width: 1 },
    ticks: { show: false },
    ...rest,
  };
}

function drawRules(plot: uPlot, scale: "x" | "y", values: readonly number[], colour: string): void {
  const { ctx, bbox } = plot;
  ctx.fillStyle = colour;
  for (const value of values) {
    if (value < plot.scales[scale].min! || value > plot.scales[scale].max!) continue;
    const at = Math.round(plot.valToPos(value, scale, true));
    if (scale === "x") ctx.fillRect(at, bbox.top, devicePixelRatio, bbox.height);
    else ctx.fillRect(bbox.left, at, bbox.width, devicePixelRatio);
  }
}

/** One chart in its card. The legend gives the values under the pointer, or else the latest. */
export class Plot {
  readonly card: HTMLElement;
  readonly #layout: ChartLayout;
  readonly #plot: uPlot;
  readonly #values: HTMLElement[];
  readonly #pointedAt = element("span", "at");
  #isZoomed = false;

  /** All plots of a page share their pointer and, if `zooms`, the stretch that is dragged out. */
  constructor(layout: ChartLayout, { zooms }: { zooms: boolean }) {
    const { title, unit, xUnit, lines, limits = [], dividers = [], wide, logarithmic } = layout;
    this.#layout = layout;
    this.#values = lines.map(() => element("b"));
    const area = element("div", "area");
    const name = element("h2", "", title, element("small", "", unit ?? ""));
    const keys = lines.map((line, index) => {
      const swatch = element("i", line.style);
      swatch.style.color = colourOf(line);
      return element("li", "", swatch, line.label, this.#values[index]);
    });
    const shadeKeys = keys.filter((_, index) => lines[index].style === "shade");
    const caption = element("figcaption", "", name, this.#pointedAt, element("ul", "legend", ...shadeKeys));
    const legend = element("ul", "legend", ...keys.filter((key) => !shadeKeys.includes(key)));
    this.card = element("figure", wide ? "wide" : "", caption, area, legend);

    const withLimits = (_: uPlot, low: number | null, high: number | null): uPlot.Range.MinMax => {
      const values = [low, high, ...limits].filter((value) => value !== null);
      return values.length === 0 ? [0, 1] : uPlot.rangeNum(Math.min(...values), Math.max(...values), 0.06, true);
    };
    const options: uPlot.Options = {
      width: 0,
      height: 0,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: zooms }, sync: { key: "page" } },
      scales: { x: { time: false }, y: logarithmic ? { distr: 3 } : { range: withLimits }, shade: { range: [0, 1] } },
      axes: [
        axisOf((x) => (xUnit === "steps" ? compact.format(x) : `${Number(x.toFixed(3))} ${xUnit}`), {
          size: 24,
          space: 70,
        }),
        axisOf((y) => compact.format(y), { size: 46, space: 28, ...(logarithmic && { grid: { show: false } }) }),
      ],
      series: [{}, ...lines.map(seriesOf)],
      hooks: {
        drawAxes: [
          (plot) => drawRules(plot, "x", dividers, themed("rule")),
          (plot) => drawRules(plot, "y", limits, themed("bad")),
        ],
        setCursor: [(plot) => this.#showValues(plot)],
        setData: [(plot) => this.#showValues(plot)],
        setSelect: [() => (this.#isZoomed = true)],
      },
    };
    this.#plot = new uPlot(options, [[], ...lines.map(() => [])], area);
    addEventListener("dblclick", () => this.zoom(null));
    new ResizeObserver(() => this.#plot.setSize({ width: area.clientWidth, height: area.clientHeight })).observe(area);
  }

  /** Shows `span` of x, or else keeps the reader's zoom, or else shows everything. */
  show(tables: readonly Table[], span?: readonly [number, number]): void {
    const plot = this.#plot;
    const [min, max] = span ?? [plot.scales.x.min!, plot.scales.x.max!];
    const keepsSpan = span !== undefined || this.#isZoomed;
    plot.batch(() => {
      plot.setData(tables.length === 1 ? tables[0] : uPlot.join([...tables]), !keepsSpan);
      if (keepsSpan) plot.setScale("x", { min, max });
    });
  }

  zoom(span: readonly [number, number] | null): void {
    this.#isZoomed = span !== null;
    if (span) this.#plot.setScale("x", { min: span[0], max: span[1] });
    else this.#plot.setData(this.#plot.data);
  }

  #showValues({ cursor, data }: uPlot): void {
    const { lines, xUnit, decimals } = this.#layout;
    const pointed = cursor.idx ?? null;
    const x = data[0][pointed ?? (xUnit === "steps" ? data[0].length - 1 : -1)] as number | undefined;
    setText(this.#pointedAt, x === undefined ? "" : `${xUnit === "s" ? x.toFixed(2) : formatNumber(x)} ${xUnit}`);
    lines.forEach(({ style }, line) => {
      const column = data[line + 1];
      // Where tables were joined, a line has holes at the others' steps.
      let row = pointed ?? column.length - 1;
      while (row > 0 && column[row] === undefined) row--;
      const value = column[row];
      if (style !== "shade") setText(this.#values[line], (decimals && value?.toFixed(decimals)) || formatNumber(value));
    });
  }
}
