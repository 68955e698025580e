export interface Metric {
  readonly name: string;
  readonly help: string;
  /** One value, or several with their labels. NaN is left out, as not measured. */
  readonly values: number | readonly (readonly [labels: Readonly<Record<string, string>>, value: number])[];
}

export const metricsContentType = "text/plain; version=0.0.4; charset=utf-8";

function labelText(labels: Readonly<Record<string, string>>): string {
  const escaped = (text: string): string => text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escaped(value)}"`);
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}

/** Prometheus's text format. A name that ends in `_total` is a counter. Users' text belongs in labels' values only. */
export function formatMetrics(metrics: readonly Metric[], commonLabels: Readonly<Record<string, string>>): string {
  const lines = metrics.flatMap(({ name, help, values }) => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}`,
    ...(typeof values === "number" ? [[{}, values] as const] : values)
      .filter(([, value]) => Number.isFinite(value))
      .map(([labels, value]) => `${name}${labelText({ ...commonLabels, ...labels })} ${value}`),
  ]);
  return `${lines.join("\n")}\n`;
}
