import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError, messageOf } from "../../core/errors.js";
import { fillPath, type Notes, notesPath, notesSchema } from "./lerobot-layout.js";
import { readRows } from "./parquet.js";

const names = z.array(z.string());

const featureSchema = z.object({
  dtype: z.string(),
  shape: z.array(z.int().min(0).max(1_000_000)),
  // Older datasets group the names, as in { motors: [...] }.
  names: names.or(z.record(z.string(), names).transform((groups) => Object.values(groups).flat())).catch([]),
  info: z.record(z.string(), z.unknown()).catch({}),
});

const infoSchema = z.object({
  codebase_version: z.enum(["v2.0", "v2.1", "v3.0"]),
  robot_type: z.string().nullish(),
  fps: z.number().positive(),
  total_frames: z.int(),
  chunks_size: z.int().positive().default(1000),
  video_path: z.string().nullish(),
  features: z.record(z.string(), featureSchema),
});

export type FeatureInfo = z.output<typeof featureSchema>;

function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

function parseJson<Schema extends z.ZodType>(path: string, schema: Schema, text = readText(path)): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    throw new InputError(`${path}: ${issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error)}`);
  }
}

/** The metadata of a LeRobot dataset, of version 2 or 3. */
export class LeRobotMeta {
  readonly root: string;
  readonly infoPath: string;
  readonly info: z.output<typeof infoSchema>;
  /** Only in a dataset that Reins wrote. */
  readonly notes: Notes | null;

  constructor(root: string) {
    this.root = root;
    this.infoPath = join(root, "meta/info.json");
    this.info = parseJson(this.infoPath, infoSchema);
    this.notes = existsSync(join(root, notesPath)) ? parseJson(join(root, notesPath), notesSchema) : null;
  }

  /** The least and greatest value of each part of a feature, where the dataset lists them. */
  extremes(feature: string): { min: number[]; max: number[] } | undefined {
    const path = join(this.root, "meta/stats.json");
    // Python writes NaN and Infinity into JSON, and a hint is not worth failing for.
    try {
      const all = parseJson(path, z.record(z.string(), z.unknown()));
      return z.object({ min: z.array(z.number()), max: z.array(z.number()) }).parse(all[feature]);
    } catch {
      return undefined;
    }
  }

  /** The Parquet files two levels under `folder`, in order. */
  tables(folder: string): string[] {
    const path = join(this.root, folder);
    const files = existsSync(path) ? readdirSync(path, { recursive: true, encoding: "utf8" }) : [];
    return files.flatMap((file) => (/^[^./]+\/[^./]+\.parquet$/.test(file) ? join(path, file) : [])).sort();
  }

  /** Each task's text by its index. */
  async tasks(): Promise<Map<number, string>> {
    if (this.info.codebase_version === "v3.0") {
      const rows = await readRows(join(this.root, "meta/tasks.parquet"), () => true);
      return new Map(rows.map((row) => [Number(row.task_index), String(row.task ?? row["__index_level_0__"])]));
    }
    const path = join(this.root, "meta/tasks.jsonl");
    const schema = z.object({ task_index: z.int(), task: z.string() });
    const lines = readText(path).match(/^.*\S.*$/gm) ?? [];
    return new Map(lines.map((line) => parseJson(path, schema, line)).map((row) => [row.task_index, row.task]));
  }

  /** Gives a way to find where an episode starts in a camera's videos. */
  async videos(): Promise<(key: string, episode: number) => { path: string; fromSeconds: number }> {
    const rows = new Map<number, Record<string, unknown>>();
    for (const table of this.info.codebase_version === "v3.0" ? this.tables("meta/episodes") : []) {
      for (const row of await readRows(table, (name) => /^(episode_index$|videos\/)/.test(name))) {
        rows.set(Number(row.episode_index), row);
      }
    }
    return (key, episode) => {
      const cell = (name: string): number => Number(rows.get(episode)?.[`videos/${key}/${name}`] ?? 0);
      if (this.info.codebase_version === "v3.0" && !rows.has(episode)) {
        throw new InputError(`${join(this.root, "meta/episodes")} does not list episode ${episode}.`);
      }
      const path = fillPath(this.info.video_path ?? "", {
        video_key: key,
        chunk_index: cell("chunk_index"),
        file_index: cell("file_index"),
        episode_chunk: Math.floor(episode / this.info.chunks_size),
        episode_index: episode,
      });
      return { path: join(this.root, path), fromSeconds: cell("from_timestamp") };
    };
  }
}
