import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { asyncBufferFromFile, type DecodedArray, parquetMetadataAsync, parquetScan, parquetSchema } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { InputError, messageOf } from "../../core/errors.js";

const maxRows = 1 << 17;

const types = {
  float32: { type: "FLOAT" },
  float64: { type: "DOUBLE" },
  int64: { type: "INT64" },
  bool: { type: "BOOLEAN" },
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
} as const;

export interface Column {
  readonly name: string;
  readonly type: keyof typeof types;
  /** How many lists each value is nested in. */
  readonly depth?: number;
}

function schemaOf({ name, type, depth = 0 }: Column): ParquetWriter["schema"] {
  if (depth === 0) return [{ name, repetition_type: "OPTIONAL", ...types[type] }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...schemaOf({ name: "element", type, depth: depth - 1 }),
  ];
}

function toBigInts(value: unknown): unknown {
  return Array.isArray(value) ? value.map(toBigInts) : BigInt(value as number);
}

/** A Parquet file that is written a group of rows at a time. */
export class TableWriter {
  readonly #columns: readonly Column[];
  readonly #writer: ParquetWriter;

  constructor(path: string, columns: readonly Column[], metadata: Record<string, string> = {}) {
    mkdirSync(dirname(path), { recursive: true });
    this.#columns = columns;
    this.#writer = new ParquetWriter({
      writer: fileWriter(path),
      schema: [{ name: "schema", num_children: columns.length }, ...columns.flatMap(schemaOf)],
      kvMetadata: Object.entries(metadata).map(([key, value]) => ({ key, value })),
      statistics: false,
    });
  }

  get bytes(): number {
    return this.#writer.writer.offset;
  }

  /** One array for each column. */
  add(values: readonly unknown[][]): void {
    const columnData = this.#columns.map(({ name, type }, at) => {
      const data = type === "int64" ? values[at].map(toBigInts) : values[at];
      // Measurements hardly repeat, so there is nothing to gain from packing them.
      const packing = type === "float32" ? ({ encoding: "PLAIN", codec: "UNCOMPRESSED" } as const) : {};
      return { name, data, ...packing };
    });
    void this.#writer.write({ columnData, rowGroupSize: values[0].length });
  }

  finish(): void {
    void this.#writer.finish();
  }
}

export interface RowGroup {
  readonly rows: number;
  readonly columns: Readonly<Record<string, DecodedArray | undefined>>;
}

/** Reads a file one row group, or part of a long one, at a time. Wanted columns that it lacks are left out. */
export async function* readRowGroups(path: string, isWanted: (column: string) => boolean): AsyncGenerator<RowGroup> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    const names = parquetSchema(metadata).children.flatMap(({ element: { name } }) => (isWanted(name) ? name : []));
    const scan = await parquetScan({ file, metadata, compressors, columns: names, utf8: false });
    for (const group of scan.ranges) {
      for (let rowStart = group.rowStart; rowStart < group.rowEnd; rowStart += maxRows) {
        const rowEnd = Math.min(rowStart + maxRows, group.rowEnd);
        const columns: [string, DecodedArray][] = [];
        for (const column of names) columns.push([column, await scan.readColumn({ column, rowStart, rowEnd })]);
        yield { rows: rowEnd - rowStart, columns: Object.fromEntries(columns) };
      }
    }
  } catch (error) {
    throw new InputError(`${path} cannot be read as Parquet: ${messageOf(error)}. Is the dataset complete?`);
  }
}

/** The rows of a small file, as objects. */
export async function readRows(
  path: string,
  isWanted: (column: string) => boolean,
): Promise<Record<string, unknown>[]> {
  const objects: Record<string, unknown>[] = [];
  for await (const { rows, columns } of readRowGroups(path, isWanted)) {
    for (let row = 0; row < rows; row++) {
      objects.push(Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values?.[row]])));
    }
  }
  return objects;
}
