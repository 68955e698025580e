// A robot beside its simulation, in figures and in plots.
import type { Limits } from "../../core/limits.js";
import type { Chart, Line } from "../../monitor/page/content.js";
import { Thinner } from "../../monitor/page/thinning.js";
import { compared, measuredOver, measuredUnit } from "../../robot/identification/moves.js";
import { type Move, type Replayed, sampled, simulatedOver } from "../../robot/identification/moves.js";
import { difference, rms } from "../../robot/identification/series.js";

/** Shared between the joints. */
const mostRows = 40_000;

/** The root mean square distance of a joint's simulation from what was measured. */
export function errorOf(moves: readonly Move[], paths: Replayed, joint: number): number {
  return rms(difference(simulatedOver(moves, paths, joint), measuredOver(moves, joint)));
}

/** A chart for each joint, with the moves end to end. `simulations` are by their labels. */
export function comparisonCharts(
  moves: readonly Move[],
  simulations: Readonly<Record<string, Replayed>>,
  limits: Limits,
  joints: readonly number[],
): Chart[] {
  return joints.map((joint) => {
    const { name, mode } = limits.joints[joint];
    // An effort has another unit than the speed that is plotted.
    const showsCommand = mode !== "effort";
    const lines: Line[] = [
      ...(showsCommand ? [{ label: "command", colour: -1, style: "faint" } as const] : []),
      { label: "measured", colour: 0, style: "bold" },
      ...Object.keys(simulations).map((label, at) => ({ label, colour: 1 + at })),
    ];
    const thinner = new Thinner(lines.length, mostRows / joints.length);
    const dividers: number[] = [];
    let startSeconds = 0;
    moves.forEach((move, at) => {
      if (at > 0) {
        dividers.push(startSeconds - 0.5 / limits.rate);
        thinner.add(
          startSeconds - 0.5 / limits.rate,
          lines.map(() => NaN),
        );
      }
      const times = compared(move, move.times);
      const columns = [
        ...(showsCommand ? [compared(move, move.commands[joint])] : []),
        compared(move, move.measured[joint]),
        ...Object.values(simulations).map((paths) => sampled(move, paths[at][joint])),
      ];
      times.forEach((seconds, tick) =>
        thinner.add(
          startSeconds + seconds - times[0],
          columns.map((column) => column[tick]),
        ),
      );
      startSeconds += times[times.length - 1] - times[0] + 1 / limits.rate;
    });
    const unit = measuredUnit(limits.joints[joint]);
    return { title: name, unit, xUnit: "s", decimals: 3, lines, dividers, tables: [thinner.table()] };
  });
}
