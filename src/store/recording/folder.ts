import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import { Episode } from "./episode-reader.js";
import { EpisodeWriter, type WriterOptions } from "./episode-writer.js";
import type { EpisodeStart, RecordingSetup } from "./episode.js";

/** A live writer, even one on another machine, touches its file more often than this. */
const abandonedAfterMs = 1000;

/** Puts "bag_10" after "bag_9". */
export function inNaturalOrder(names: string[]): string[] {
  return names.sort(new Intl.Collator("en", { numeric: true }).compare);
}

/** A folder's MCAP files in order, without the hidden companions that some systems copy with them. */
function mcapFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => /^[^.].*\.mcap$/i.test(name));
  return inNaturalOrder(names).map((name) => join(folder, name));
}

/** The episodes of a recording in order, cut ones included. `path` is its folder, or one episode's file. */
export function readRecording(path: string): Episode[] {
  if (!existsSync(path)) throw new InputError(`${path} does not exist. Expected a recording: a folder of .mcap files.`);
  const files = statSync(path).isDirectory() ? mcapFilesIn(path) : [path];
  const episodes = files.flatMap((file) => Episode.open(file) ?? []);
  if (episodes.length === 0) throw new InputError(`${path} has no episodes. Expected a folder of .mcap files.`);
  return episodes;
}

function describeJoints({ joints }: Pick<RecordingSetup["robot"], "joints">): string[] {
  return joints.map(({ name, mode, unit }) => `${name} (${mode}, ${unit})`);
}

/** Where each of a robot's joints is in an episode's arrays, or -1. The robot must have all that were recorded. */
export function placesIn({ header, path }: Episode, robot: Pick<RecordingSetup["robot"], "joints">): number[] {
  const [known, recorded] = [robot, header.robot].map(describeJoints);
  const unknown = recorded.find((joint) => !known.includes(joint));
  if (unknown) throw new InputError(`${path} moves ${unknown}, and the robot has ${known.join(", ")}.`);
  return known.map((joint) => recorded.indexOf(joint));
}

/** How two setups differ such that their episodes cannot make one dataset, or null if they do not. */
export function setupMismatch(expected: RecordingSetup, found: RecordingSetup): string | null {
  const aspects = {
    joints: ({ robot }: RecordingSetup) => describeJoints(robot),
    cameras: ({ cameras }: RecordingSetup) => cameras.toSorted(),
  };
  for (const [aspect, list] of Object.entries(aspects)) {
    const [before, after] = [expected, found].map((setup) => list(setup).join(", ") || "none");
    if (before !== after) return `expected the ${aspect} ${before}, but found ${after}`;
  }
  return null;
}

/** A folder that episodes are added to. It is made if need be, and nothing in it is ever written over. */
export class RecordingWriter {
  readonly folder: string;
  /** How many episodes it held when it was opened. */
  readonly earlierEpisodes: number;
  readonly #setup: RecordingSetup;
  readonly #options: WriterOptions;
  #next: number;
  #latest: string | null = null;

  constructor(folder: string, setup: RecordingSetup, options: WriterOptions = {}) {
    this.folder = folder;
    this.#setup = setup;
    this.#options = options;
    try {
      mkdirSync(folder, { recursive: true });
    } catch (error) {
      throw new InputError(`Cannot record into ${folder}: ${messageOf(error)}`);
    }
    const files = mcapFilesIn(folder);
    const episodes = files.flatMap((file) => Episode.open(file) ?? []);
    const mismatch = episodes.length > 0 && setupMismatch(episodes[0].header, setup);
    if (mismatch) throw new InputError(`${folder} holds another kind of recording: ${mismatch}. Use a new folder.`);
    for (const episode of episodes) if (isAbandoned(episode)) restoreIndex(episode);
    this.earlierEpisodes = episodes.length;
    this.#next = files.reduce((next, file) => Math.max(next, Number(/-(\d{6})\.mcap$/.exec(file)?.[1] ?? -1) + 1), 0);
  }

  startEpisode(start: EpisodeStart): EpisodeWriter {
    // The number of an episode that was just discarded is free again.
    if (this.#latest && !existsSync(this.#latest)) this.#next--;
    this.#latest = null;
    for (;;) {
      const path = join(this.folder, `episode-${String(this.#next++).padStart(6, "0")}.mcap`);
      try {
        const writer = new EpisodeWriter(path, { ...this.#setup, ...start }, this.#options);
        this.#latest = path;
        return writer;
      } catch (error) {
        if (error instanceof ReinsError) throw error;
        if ((error as NodeJS.ErrnoException).code === "EEXIST") continue;
        throw new ReinsError(`Could not write ${path}: ${messageOf(error)}`, { cause: error });
      }
    }
  }
}

function isAbandoned({ path, writerPid }: Episode): boolean {
  if (writerPid === null || Date.now() - statSync(path).mtimeMs < abandonedAfterMs) return false;
  try {
    process.kill(writerPid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Writes a cut episode again with an index, which other programs need. Reins reads it either way. */
function restoreIndex(episode: Episode): void {
  const partial = `${episode.path}.${process.pid}.partial`;
  try {
    const writer = new EpisodeWriter(partial, episode.header);
    for (const event of episode.events()) {
      if (event.kind === "tick") writer.addTick(event.tick);
      else if (event.kind === "frame") writer.addFrame(event.frame);
    }
    writer.finish("cut", null);
    renameSync(partial, episode.path);
  } finally {
    rmSync(partial, { force: true });
  }
}
