// What a page shows, as plain JSON. Node makes it and the browser draws it.

/** The first column is x, in rising order. A null is a gap. */
export type Table = [x: number[], ...columns: (number | null)[][]];

export interface Line {
  readonly label: string;
  /** A place in the palette. */
  readonly colour: number;
  /** "shade" fills the plot's height wherever its value is above 0. */
  readonly style?: "faint" | "dashed" | "dots" | "bold" | "shade";
}

export interface ChartLayout {
  readonly title: string;
  readonly unit?: string;
  readonly xUnit: "steps" | "s" | "ms" | "g" | "deg";
  readonly lines: readonly Line[];
  /** Values of y that are marked, and always in view. */
  readonly limits?: readonly number[];
  /** Values of x that are marked. */
  readonly dividers?: readonly number[];
  /** For the legend, where a value that changes fast should keep its width. */
  readonly decimals?: number;
  readonly wide?: boolean;
  readonly logarithmic?: boolean;
}

export interface Chart extends ChartLayout {
  /** Their columns, taken in order, belong to the lines. */
  readonly tables: readonly Table[];
}

export type Figure = readonly [label: string, value: string];

export interface Listing {
  readonly headings: readonly string[];
  /** Choosing a row that has a span zooms the charts to it. */
  readonly rows: readonly { readonly cells: readonly string[]; readonly span?: readonly [number, number] }[];
}

export interface Sheet {
  readonly title: string;
  readonly subtitle: string;
  readonly figures: readonly Figure[];
  readonly charts: readonly Chart[];
  readonly listing?: Listing;
}

/** A report holds its sheet. The live pages get what they show from the address that served them. */
export type Content = { readonly kind: "report"; readonly sheet: Sheet } | { readonly kind: "training" | "robot" };
