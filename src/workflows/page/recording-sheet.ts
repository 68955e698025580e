import { InputError } from "../../core/errors.js";
import type { Figure, Sheet } from "../../monitor/page/content.js";
import { formatNumber, formatSeconds, formatShare } from "../../monitor/page/format.js";
import { jointChart, timingChart } from "../../monitor/page/joint-chart.js";
import { Thinner } from "../../monitor/page/thinning.js";
import type { Episode } from "../../store/recording/episode-reader.js";
import { setupMismatch } from "../../store/recording/folder.js";

/** Shared between the joints. It makes a page of about 2 MB. */
const mostRows = 60_000;

/** Each joint and the time between ticks, with the episodes end to end. */
export function recordingSheet(episodes: readonly Episode[], label: string): Sheet {
  const [{ header }] = episodes;
  const { name, rate, joints } = header.robot;
  const rowsEach = mostRows / (joints.length + 1);
  const thinners = joints.map(() => new Thinner(4, rowsEach));
  const gaps = new Thinner(1, rowsEach);
  const row = new Float64Array(4);
  let endSeconds = 0;

  const played = episodes.map((episode) => {
    const mismatch = setupMismatch(header, episode.header);
    if (mismatch) throw new InputError(`${episode.path} is of another robot than the first episode: ${mismatch}.`);
    const startSeconds = endSeconds;
    let [ticks, limited, previous] = [0, 0, NaN];
    for (const tick of episode.ticks()) {
      const seconds = startSeconds + tick.seconds;
      for (let joint = 0; joint < joints.length; joint++) {
        row[0] = Math.sign(tick.engaged[joint]);
        row[1] = tick.requested[joint];
        row[2] = tick.applied[joint];
        row[3] = tick[joints[joint].mode][joint];
        thinners[joint].add(seconds, row);
      }
      row[0] = 1000 * (seconds - previous);
      gaps.add(seconds, row);
      ticks++;
      if (tick.engaged.some(Boolean)) limited++;
      previous = seconds;
      endSeconds = seconds + 1 / rate;
    }
    // A gap, since the robot did not jump from here to the next episode's start.
    if (ticks > 0 && episode !== episodes.at(-1)) {
      for (const thinner of thinners) thinner.add(previous + 0.5 / rate, row.fill(NaN));
    }
    return { episode, ticks, limited, span: [startSeconds, endSeconds] as const };
  });

  const sum = (field: "ticks" | "limited"): number => played.reduce((total, each) => total + each[field], 0);
  const figures: Figure[] = [
    ["Episodes", formatNumber(episodes.length)],
    ["Successes", formatNumber(episodes.filter(({ outcome }) => outcome === "success").length)],
    ["Length", formatSeconds(endSeconds)],
    ["Ticks", formatNumber(sum("ticks"))],
    ["Limited ticks", formatShare(sum("limited") / sum("ticks"))],
  ];
  const dividers = played.slice(1).map(({ span }) => span[0]);
  const charts = [
    ...joints.map((joint, index) => ({ ...jointChart(joint), dividers, tables: [thinners[index].table()] })),
    { ...timingChart, dividers, tables: [gaps.table()] },
  ];
  const rows = played.map(({ episode: { header, outcome }, ticks, limited, span }, index) => ({
    cells: [
      String(index),
      header.task,
      header.source,
      outcome,
      formatSeconds(span[1] - span[0]),
      formatShare(limited / ticks),
    ],
    ...(ticks > 0 && { span }),
  }));
  const listing = { headings: ["Episode", "Task", "Source", "Outcome", "Length", "Limited ticks"], rows };
  return { title: name, subtitle: `${label}, ${rate} Hz`, figures, charts, listing };
}
