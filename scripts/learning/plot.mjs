// Small line charts side by side, as an SVG that reads on a light or a dark page.
import { writeFileSync } from "node:fs";

const [width, height, legendHeight] = [230, 190, 26];
const [left, right, top, bottom] = [46, 20, 22, 36];
const colours = ["#1f6feb", "#d9730d", "#2a9d62"];

/** Round numbers that cover `low` to `high`. */
function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => (high - low) / size <= 4);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function text(x, y, content, more = 'text-anchor="middle"') {
  return `<text x="${x}" y="${y}" ${more}>${content.toLocaleString("en-US")}</text>`;
}

function panel({ title, lines, target }, { names, xLabel, logX }) {
  const points = lines.flatMap((line) => line.points);
  const along = logX ? Math.log10 : (x) => x;
  const [xValues, yValues] = [points.map(([x]) => x), [0, target ?? 0, ...points.map(([, y]) => y)]];
  const xs = logX ? [1, 10, 100, 1000] : ticks(0, Math.max(...xValues));
  const ys = ticks(Math.min(...yValues), Math.max(...yValues));
  const share = (value, [first, ...rest]) => Math.max(0, (value - first) / (rest.at(-1) - first));
  const xOf = (x) => Math.round(left + share(along(x), xs.map(along)) * (width - left - right));
  const yOf = (y) => Math.round(height - bottom - share(y, ys) * (height - top - bottom));
  const level = (y, style) => `<path d="M${left} ${yOf(y)}H${width - right}" ${style}/>`;
  const path = ({ name, points }) => {
    const [places, colour] = [points.map(([x, y]) => [xOf(x), yOf(y)]), colours[names.indexOf(name)]];
    const [cx, cy] = places.at(-1);
    return `<polyline points="${places.join(" ")}" stroke="${colour}"/><circle cx="${cx}" cy="${cy}" r="2.5" fill="${colour}"/>`;
  };
  return [
    text((left + width - right) / 2, 14, title, 'text-anchor="middle" font-weight="bold"'),
    ...ys.map((y) => level(y, 'stroke="#e3e3e3"') + text(left - 4, yOf(y) + 4, y, 'text-anchor="end"')),
    ...xs.map((x) => text(xOf(x), height - bottom + 14, x)),
    text((left + width - right) / 2, height - 8, xLabel),
    target === undefined ? "" : level(target, 'stroke="#444" stroke-dasharray="4 3"'),
    `<g fill="none" stroke-width="1.5">${lines.map(path).join("")}</g>`,
  ].join("\n");
}

/** Each panel is `{ title, target, lines: [{ name, points: [[x, y], ...] }] }`. Lines of one name share a colour. */
export function plot(file, panels, axes) {
  const names = [...new Set(panels.flatMap(({ lines }) => lines.map(({ name }) => name)))];
  const columns = Math.min(4, panels.length);
  const size = `width="${columns * width}" height="${legendHeight + Math.ceil(panels.length / columns) * height}"`;
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="11">`,
    `<rect ${size} fill="white"/>`,
    ...names.map((name, index) => text(left + 170 * index, 16, `— ${name}`, `fill="${colours[index]}"`)),
    ...panels.map((one, index) => {
      const [x, y] = [(index % columns) * width, legendHeight + Math.floor(index / columns) * height];
      return `<g transform="translate(${x} ${y})">\n${panel(one, { ...axes, names })}\n</g>`;
    }),
  ];
  writeFileSync(file, `${parts.join("\n")}\n</svg>\n`);
}
