import { join } from "node:path";
import { readRecording, RecordingWriter } from "../../src/store/recording/folder.js";
import { scratchFolder } from "../support/cli.js";

/** Copies a recording of one episode, with `change` made to each tick. */
export function planted(recording, change) {
  const [episode] = readRecording(recording);
  const { ticks } = episode.load();
  const truth = ticks.map(({ position }) => position.slice());
  const folder = join(scratchFolder(), "planted");
  const writer = new RecordingWriter(folder, episode.header, { durable: false }).startEpisode(episode.header);
  ticks.forEach((tick, at) => {
    change(tick.position, at, truth, tick.applied);
    writer.addTick(tick);
  });
  writer.finish("unmarked", null);
  return folder;
}

/** Each is [kind, the joints it is on, the value that is planted, how]. */
export const mistakes = [
  ["flipped sign", [1], undefined, (position) => (position[1] *= -1)],
  ["swapped joints", [0, 1], undefined, (position) => position.set([position[1], position[0]])],
  ["wrong units", [0], 57.3, (position) => (position[0] *= 180 / Math.PI)],
  [
    "wrong units",
    [0],
    57.3,
    (position, _at, _truth, applied) => [position, applied].forEach((it) => (it[0] *= 180 / Math.PI)),
  ],
  ["offset", [1], 0.06, (position) => (position[1] += 0.06)],
  ["extra delay", null, undefined, (position, at, truth) => position.set(truth[Math.max(0, at - 2)])],
];
