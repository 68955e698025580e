import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CdrWriter } from "@foxglove/cdr";
import { McapRecordBuilder, McapWriter, TempBuffer } from "@mcap/core";
import { expect, test } from "vitest";
import { readRecording } from "../../src/store/recording/folder.js";
import { importDataset } from "../../src/workflows/import-dataset.js";
import { scratchFolder } from "../support/cli.js";
import { writeRecording } from "../support/recordings.mjs";

function jointState(values, list = "position") {
  const cdr = new CdrWriter().int32(0).uint32(0).string("base").sequenceLength(Object.keys(values).length);
  for (const name of Object.keys(values)) cdr.string(name);
  for (const name of ["position", "velocity", "effort"])
    cdr.float64Array(name === list ? Object.values(values) : [], true);
  return cdr.data;
}

/** Each message is [topic, milliseconds, values by joint, which list they go in]. */
async function writeBag(path, messages, { type = "sensor_msgs/msg/JointState", library = "", ...layout } = {}) {
  const buffer = new TempBuffer();
  const writer = new McapWriter({ writable: buffer, ...layout });
  await writer.start({ profile: "ros2", library });
  const schemaId = await writer.registerSchema({
    name: type,
    encoding: "ros2msg",
    data: Buffer.of(),
  });
  const channels = {};
  for (const [topic, ms, values, list] of messages) {
    channels[topic] ??= await writer.registerChannel({ topic, schemaId, messageEncoding: "cdr", metadata: new Map() });
    const logTime = BigInt(1_800_000_000_000 + ms) * 1_000_000n;
    await writer.addMessage({
      channelId: channels[topic],
      sequence: 0,
      logTime,
      publishTime: logTime,
      data: jointState(values, list),
    });
  }
  await writer.end();
  writeFileSync(path, buffer.get());
}

async function imported(parts, options = {}) {
  const [bag, out] = [scratchFolder(), scratchFolder()];
  for (const [name, messages] of Object.entries(parts)) await writeBag(join(bag, `${name}.mcap`), messages);
  await importDataset(bag, { out, ...options });
  const episodes = readRecording(out);
  const rows = episodes.map((episode) =>
    episode.load().ticks.map((tick) => [tick.seconds, [...tick.position], [...tick.applied]]),
  );
  return { robot: episodes[0].header.robot, rows };
}

const state = (ms, values) => ["/joint_states", ms, values];

test("joints go by name across publishers and files, and with no commands each tick aims at the next", async () => {
  const { robot, rows } = await imported({
    bag_9: [state(0, { a: 1, b: 2 }), state(0, { grip: 9 }), state(20, { b: 4, a: 3 })],
    bag_10: [state(40, { a: 5, b: 6 }), ["/other", 40, { a: -1 }]],
  });
  expect(robot).toMatchObject({ rate: 50, joints: [{ name: "a", unit: "rad" }, { name: "b" }, { name: "grip" }] });
  expect(rows).toEqual([
    [
      [0, [1, 2, 9], [3, 4, 9]],
      [0.02, [3, 4, 9], [5, 6, 9]],
      [0.04, [5, 6, 9], [5, 6, 9]],
    ],
  ]);
});

const unindexed = { repeatSchemas: false, repeatChannels: false, useStatistics: false, useChunkIndex: false };

test.each([
  { repeatSchemas: false },
  { repeatChannels: false },
  { type: "sensor_msgs/JointState" },
  { ...unindexed, useSummaryOffsets: false, library: "reins 1" },
])("a bag written with %j imports", async (layout) => {
  const bag = join(scratchFolder(), "bag.mcap");
  await writeBag(bag, [state(0, { a: 1 }), state(20, { a: 2 })], layout);
  expect(await importDataset(bag, { out: scratchFolder() })).toMatchObject({ frames: 2, joints: ["a"] });
});

test("a summary may list channels before schemas, and a topic may have a second channel in another encoding", async () => {
  const file = new McapRecordBuilder();
  const schema = { id: 1, name: "sensor_msgs/msg/JointState", encoding: "ros2msg", data: Buffer.of() };
  const channels = [
    { id: 0, schemaId: 1, topic: "/joint_states", messageEncoding: "cdr", metadata: new Map() },
    { id: 1, schemaId: 0, topic: "/joint_states", messageEncoding: "json", metadata: new Map() },
  ];
  file.writeMagic();
  file.writeHeader({ profile: "", library: "" });
  file.writeSchema(schema);
  for (const channel of channels) file.writeChannel(channel);
  for (const [sequence, data] of [jointState({ a: 1 }), Buffer.from("{}"), jointState({ a: 2 })].entries()) {
    const logTime = BigInt(sequence) * 10_000_000n;
    file.writeMessage({ channelId: sequence % 2, sequence, logTime, publishTime: logTime, data });
  }
  file.writeDataEnd({ dataSectionCrc: 0 });
  const summaryStart = BigInt(file.length);
  for (const channel of channels) file.writeChannel(channel);
  file.writeSchema(schema);
  file.writeFooter({ summaryStart, summaryOffsetStart: 0n, summaryCrc: 0 });
  file.writeMagic();
  const bag = join(scratchFolder(), "bag.mcap");
  writeFileSync(bag, file.buffer);
  expect(await importDataset(bag, { out: scratchFolder() })).toMatchObject({ frames: 2, joints: ["a"] });
});

test("a tick takes the command sent after its measurement, and a pause starts a new episode", async () => {
  const states = [0, 20, 40, 60_000].map((ms, at) => state(ms, { wheel: at }));
  const commands = [21, 41].map((ms) => ["/commands", ms, { wheel: ms }, "velocity"]);
  const { robot, rows } = await imported({ bag: [...states, ...commands] }, { commandTopic: "commands" });
  expect(robot.joints[0].mode).toBe("velocity");
  expect(rows).toEqual([
    [
      [0, [0], [NaN]],
      [0.02, [1], [21]],
      [0.04, [2], [41]],
    ],
    [[0, [3], [NaN]]],
  ]);
});

test("a bag's topic is asked for where it is not plain", async () => {
  const bag = [
    ["/left", 0, { a: 90 }],
    ["/right", 0, { a: 180 }],
  ];
  await expect(imported({ bag })).rejects.toThrow(/topics \/left, \/right.*--topic/);
  await expect(imported({ bag }, { topic: "/middle" })).rejects.toThrow(/no JointState topic \/middle/);
  await expect(imported({ bag: [] })).rejects.toThrow(/no topic of type sensor_msgs\/msg\/JointState/);
  expect((await imported({ bag }, { topic: "/right", units: "deg" })).rows[0][0][1]).toEqual([Math.PI]);
});

test("a bag and a recording are each sent to the right command", async () => {
  const [bag, recording, sqlite, out] = [0, 1, 2, 3].map(() => scratchFolder());
  await writeBag(join(bag, "bag.mcap"), [state(0, { a: 1 })]);
  writeRecording(recording);
  writeFileSync(join(sqlite, "bag_0.db3"), "");
  expect(() => readRecording(bag)).toThrow(/"reins import" converts it/);
  await expect(importDataset(recording, { out })).rejects.toThrow(/recording already/);
  await expect(importDataset(sqlite, { out })).rejects.toThrow(/ros2 bag convert/);
});
