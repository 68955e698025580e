import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CameraWriter, Clip } from "./lerobot-camera.js";
import { dataPath, filesPerChunk, fillPath, placeOf, videoPath } from "./lerobot-layout.js";
import type { Feature } from "./lerobot-rows.js";
import { type Column, TableWriter } from "./parquet.js";
import { Statistics } from "./statistics.js";

const dataFileMegabytes = 100;
const valuesPerGroup = 1 << 17;
const episodesPerGroup = 500;

/** LeRobot takes a task's text from the pandas index, and without this it would take the row's number. */
const tasksAsPandas = JSON.stringify({
  index_columns: ["task"],
  column_indexes: [],
  columns: [
    { name: "task_index", field_name: "task_index", pandas_type: "int64", numpy_type: "int64", metadata: null },
    { name: "task", field_name: "task", pandas_type: "unicode", numpy_type: "object", metadata: null },
  ],
});

type Cell = readonly [column: Column, value: unknown];

export interface DatasetShape {
  readonly robotType: string;
  readonly fps: number;
  readonly features: readonly Feature[];
  readonly cameras: readonly CameraWriter[];
}

/** Writes the tables and the metadata of a LeRobotDataset v3.0, holding only the latest rows in memory. */
export class LeRobotWriter {
  frames = 0;
  episodes = 0;
  readonly #root: string;
  readonly #shape: DatasetShape;
  readonly #width: number;
  readonly #tasks = new Map<string, number>();
  readonly #statistics: Statistics;
  #episodeStatistics: Statistics;
  #episodeStart = 0;
  #rows: unknown[][];
  #data: TableWriter | undefined;
  #dataFiles = 0;
  #episodeRows: { cells: Cell[]; clips: readonly Clip[] }[] = [];
  #episodeTable: TableWriter | undefined;

  constructor(root: string, shape: DatasetShape) {
    this.#root = root;
    this.#shape = shape;
    this.#width = Math.max(...shape.features.map(({ end }) => end));
    this.#statistics = new Statistics(this.#width, 1 << 15);
    this.#episodeStatistics = new Statistics(this.#width, 1 << 8);
    this.#rows = shape.features.map(() => []);
  }

  taskIndex(task: string): number {
    if (!this.#tasks.has(task)) this.#tasks.set(task, this.#tasks.size);
    return this.#tasks.get(task)!;
  }

  addRow(row: Float64Array): void {
    const { features } = this.#shape;
    for (let at = 0; at < features.length; at++) {
      const { type, start, end } = features[at];
      // LeRobot stores a feature of one value as a number, not as a list.
      let value: unknown = type === "bool" ? row[start] > 0 : row[start];
      if (end - start > 1) {
        const list: number[] = (value = []);
        for (let column = start; column < end; column++) list.push(row[column]);
      }
      this.#rows[at].push(value);
    }
    this.#statistics.add(row);
    this.#episodeStatistics.add(row);
    this.frames++;
    if (this.#rows[0].length * this.#width >= valuesPerGroup) this.#flushRows();
  }

  /** `clips` are in the order of the cameras. */
  async endEpisode(task: string, clips: readonly Clip[]): Promise<void> {
    const cells: Cell[] = [
      ...wholeNumbers("", { episode_index: this.episodes++ }),
      [{ name: "tasks", type: "string", depth: 1 }, [task]],
      ...wholeNumbers("", { length: this.frames - this.#episodeStart }),
      ...wholeNumbers("data/", placeOf(this.#dataFiles)),
      ...wholeNumbers("dataset_", { from_index: this.#episodeStart, to_index: this.frames }),
      ...wholeNumbers("meta/episodes/", placeOf(0)),
      ...this.#shape.features.flatMap(({ name, start, end }) =>
        statisticCells(name, this.#episodeStatistics.summary(start, end), 1),
      ),
    ];
    this.#episodeRows.push({ cells, clips });
    this.#episodeStart = this.frames;
    this.#episodeStatistics = new Statistics(this.#width, 1 << 8);
    if ((this.#data?.bytes ?? 0) >= dataFileMegabytes * 2 ** 20) this.#closeDataFile();
    if (this.#episodeRows.length >= episodesPerGroup) await this.#flushEpisodes();
  }

  async finish(): Promise<void> {
    const { robotType, fps, features, cameras } = this.#shape;
    this.#closeDataFile();
    await this.#flushEpisodes();
    this.#episodeTable?.finish();

    const taskColumns: Column[] = [
      { name: "task_index", type: "int64" },
      { name: "task", type: "string" },
    ];
    const tasks = new TableWriter(join(this.#root, "meta/tasks.parquet"), taskColumns, { pandas: tasksAsPandas });
    tasks.add([[...this.#tasks.values()], [...this.#tasks.keys()]]);
    tasks.finish();

    const byKey = (ofFeature: (feature: Feature) => object, ofCamera: (camera: CameraWriter) => object): object =>
      Object.fromEntries([
        ...features.map((feature) => [feature.name, ofFeature(feature)]),
        ...cameras.map((camera) => [camera.key, ofCamera(camera)]),
      ]);
    const statistics = byKey(
      ({ start, end }) => this.#statistics.summary(start, end),
      (camera) => camera.summary(),
    );
    this.writeJson("meta/stats.json", statistics);
    this.writeJson("meta/info.json", {
      codebase_version: "v3.0",
      robot_type: robotType,
      total_episodes: this.episodes,
      total_frames: this.frames,
      total_tasks: this.#tasks.size,
      chunks_size: filesPerChunk,
      data_files_size_in_mb: dataFileMegabytes,
      video_files_size_in_mb: 200,
      fps,
      splits: { train: `0:${this.episodes}` },
      data_path: dataPath,
      video_path: cameras.length > 0 ? videoPath : null,
      features: byKey(
        ({ type, names, start, end }) => ({ dtype: type, shape: [end - start], names }),
        (camera) => camera.feature(),
      ),
    });
  }

  writeJson(path: string, value: object): void {
    writeFileSync(join(this.#root, path), `${JSON.stringify(value, null, 2)}\n`);
  }

  #flushRows(): void {
    if (this.#rows[0].length === 0) return;
    const { features } = this.#shape;
    this.#data ??= new TableWriter(
      join(this.#root, fillPath(dataPath, placeOf(this.#dataFiles))),
      features.map(({ name, type, start, end }) => ({ name, type, depth: Number(end - start > 1) })),
    );
    this.#data.add(this.#rows);
    this.#rows = features.map(() => []);
  }

  #closeDataFile(): void {
    this.#flushRows();
    this.#data?.finish();
    this.#data = undefined;
    this.#dataFiles++;
  }

  async #flushEpisodes(): Promise<void> {
    if (this.#episodeRows.length === 0) return;
    const { cameras, fps } = this.#shape;
    for (const camera of cameras) await camera.closeFile();
    const rows = this.#episodeRows.map(({ cells, clips }) => [
      ...cells,
      ...cameras.flatMap((camera, at) => clipCells(camera, clips[at], fps)),
    ]);
    const columns = rows[0].map(([column]) => column);
    this.#episodeTable ??= new TableWriter(join(this.#root, "meta/episodes/chunk-000/file-000.parquet"), columns);
    this.#episodeTable.add(columns.map((_, at) => rows.map((cells) => cells[at][1])));
    this.#episodeRows = [];
  }
}

function wholeNumbers(prefix: string, values: Record<string, number>): Cell[] {
  return Object.entries(values).map(([name, value]) => [{ name: prefix + name, type: "int64" }, value]);
}

function statisticCells(feature: string, summary: Record<string, unknown[]>, depth: number): Cell[] {
  return Object.entries(summary).map(([statistic, values]) => {
    const name = `stats/${feature}/${statistic}`;
    return [statistic === "count" ? { name, type: "int64", depth: 1 } : { name, type: "float64", depth }, values];
  });
}

function clipCells(camera: CameraWriter, clip: Clip, fps: number): Cell[] {
  const prefix = `videos/${camera.key}/`;
  // Times come from whole frames, since a sum of durations would drift.
  return [
    ...wholeNumbers(prefix, placeOf(clip.file)),
    [{ name: `${prefix}from_timestamp`, type: "float64" }, clip.firstFrame / fps],
    [{ name: `${prefix}to_timestamp`, type: "float64" }, (clip.firstFrame + clip.frames) / fps],
    ...statisticCells(camera.key, camera.summary(clip), 3),
  ];
}
