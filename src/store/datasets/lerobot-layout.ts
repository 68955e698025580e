import { z } from "zod";
import { episodeOutcomes } from "../recording/episode.js";

/** The names of features and files in a LeRobotDataset v3.0. */
export const keys = {
  state: "observation.state",
  action: "action",
  signals: "observation.environment_state",
  requested: "complementary_info.requested_action",
  success: "next.success",
  camera: "observation.images.",
} as const;

export const dataPath = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet";
export const videoPath = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4";
export const filesPerChunk = 1000;

/** What follows a joint's name and a dot in the name of a value. */
export const suffixes = { position: "pos", velocity: "vel", effort: "effort" } as const;

/** Fills in a path as Python's `format` would. */
export function fillPath(template: string, values: Readonly<Record<string, string | number>>): string {
  return template.replaceAll(/\{(\w+)(?::0(\d)d)?\}/g, (_, name: string, digits = "0") =>
    String(values[name]).padStart(Number(digits), "0"),
  );
}

/** Where the file with this number goes. */
export function placeOf(file: number): { chunk_index: number; file_index: number } {
  return { chunk_index: Math.floor(file / filesPerChunk), file_index: file % filesPerChunk };
}

/** Holds what LeRobot's own files have no place for. */
export const notesPath = "meta/reins.json";

export const notesSchema = z.object({
  version: z.literal(1),
  /** By joint name: a position in `unit` is `zero + step * value`. */
  joints: z.record(z.string(), z.object({ unit: z.enum(["rad", "m"]), zero: z.number(), step: z.number() })),
  /** The sizes of the signals that make up the environment's state, in order. */
  signals: z.record(z.string(), z.int().min(0)),
  episodes: z.array(z.object({ file: z.string(), outcome: z.enum(episodeOutcomes) })),
});

export type Notes = z.output<typeof notesSchema>;
