import type { Listing, Sheet } from "../content.js";
import { element, Heading } from "./dom.js";
import { Plot } from "./plot.js";

/** Draws a sheet, and then any later state of it without losing the reader's zoom. */
export class SheetView {
  readonly heading = new Heading();
  readonly #charts = element("section", "charts");
  readonly #listing = element("section", "listing");
  readonly #hint = element("p", "hint");
  readonly #plots = new Map<string, Plot>();

  constructor() {
    const { header, figures } = this.heading;
    document.body.append(element("main", "", header, figures, this.#listing, this.#charts, this.#hint));
  }

  show({ title, subtitle, figures, charts, listing }: Sheet): void {
    this.heading.show(title, subtitle, figures);
    const cards = charts.map((chart) => {
      const key = JSON.stringify([chart.title, chart.logarithmic]);
      if (!this.#plots.has(key)) this.#plots.set(key, new Plot(chart, { zooms: true }));
      const plot = this.#plots.get(key)!;
      plot.show(chart.tables);
      return plot.card;
    });
    if (cards.some((card) => !card.isConnected)) this.#charts.replaceChildren(...cards);
    this.#listing.replaceChildren(...(listing ? [this.#table(listing)] : []));
    this.#hint.textContent =
      charts.length > 0 ? "Drag across a plot to zoom. Double-click to see everything." : "Nothing is logged yet.";
  }

  #table({ headings, rows }: Listing): HTMLElement {
    const body = rows.map(({ cells, span }) => {
      const row = element("tr", span && "zooms", ...cells.map((cell) => element("td", "", cell)));
      if (span) row.onclick = () => this.#plots.forEach((plot) => plot.zoom(span));
      return row;
    });
    const head = element("tr", "", ...headings.map((heading) => element("th", "", heading)));
    return element("table", "", element("thead", "", head), element("tbody", "", ...body));
  }
}
