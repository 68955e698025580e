import { describe, expect, test } from "vitest";
import { encodeFrame, FrameReader } from "../../adapters/serial/board/frames.js";
import { ServoBus } from "../../adapters/serial/servos/bus.js";
import { FrameScanner } from "../../adapters/serial/servos/codec.js";
import { families } from "../../adapters/serial/servos/settings.js";
import { Random } from "../../src/core/random.js";
import { Wire } from "./support.js";

const rounds = Number(process.env.REINS_FUZZ_ROUNDS ?? 2000);
const hex = (bytes) => Buffer.from(bytes).toString("hex");

/** Bytes that lean towards those that mean something to a parser. */
function awkwardBytes(random, count) {
  const special = [0xff, 0xff, 0xff, 0xfd, 0x00, 0x55, 1, 2];
  return Array.from({ length: count }, () => special[random.below(16)] ?? random.below(256));
}

function inPieces(random, bytes) {
  const pieces = [];
  for (let at = 0; at < bytes.length;) pieces.push(Uint8Array.from(bytes.slice(at, (at += 1 + random.below(24)))));
  return pieces;
}

/** One byte changed or lost, or the end cut off, or else a byte added, for which a servo leaves no gap on the wire. */
function damage(random, frame, kinds = 3) {
  const bytes = [...frame];
  const at = random.below(bytes.length);
  return [
    () => bytes.with(at, bytes[at] ^ (1 + random.below(255))),
    () => bytes.toSpliced(at, 1),
    () => bytes.slice(0, at),
    () => bytes.toSpliced(at, 0, random.below(256)),
  ][random.below(kinds)]();
}

function servoParser({ codec }) {
  const scanner = new FrameScanner(codec);
  return {
    encode: (message) => codec.encodeReply(1, 0, message),
    push(bytes) {
      scanner.push(bytes);
      const messages = [];
      for (let frame; (frame = scanner.next(64));)
        messages.push(codec.decodeReply(frame)?.data ?? codec.decodeRequest(frame).data);
      return messages;
    },
  };
}

function boardParser() {
  const reader = new FrameReader();
  return { encode: (message) => encodeFrame(Uint8Array.from(message)), push: (bytes) => reader.push(bytes) };
}

describe.each([
  ["Feetech", () => servoParser(families.feetech)],
  ["Dynamixel", () => servoParser(families.dynamixel)],
  ["board", boardParser],
])("the %s parser", (_, create) => {
  const feed = (parser, random, bytes) => inPieces(random, bytes).flatMap((piece) => parser.push(piece).map(hex));
  /** Long enough to end any frame that noise has begun. */
  const idle = Array(64).fill(0);

  test("finds every frame, whatever it holds and however it is split", () => {
    const [parser, random] = [create(), new Random(1)];
    const messages = Array.from({ length: rounds }, () => awkwardBytes(random, 1 + random.below(30)));
    expect(
      feed(
        parser,
        random,
        messages.flatMap((message) => [...parser.encode(message)]),
      ),
    ).toEqual(messages.map(hex));
  });

  test("recovers after any noise", () => {
    const [parser, random] = [create(), new Random(2)];
    for (let round = 0; round < rounds; round++) {
      feed(parser, random, [...awkwardBytes(random, random.below(round % 100 ? 100 : 3000)), ...idle]);
      const message = awkwardBytes(random, 8);
      expect(feed(parser, random, [...parser.encode(message)])).toEqual([hex(message)]);
    }
  });

  test("takes no frame with a changed byte for one of the same length", () => {
    const [parser, random] = [create(), new Random(3)];
    const falseFrames = [];
    for (let round = 0; round < rounds; round++) {
      const message = awkwardBytes(random, 8);
      const frame = [...parser.encode(message)];
      frame[random.below(frame.length)] ^= 1 + random.below(255);
      falseFrames.push(
        ...feed(parser, random, [...frame, ...idle]).filter((found) => found.length === 16 && found !== hex(message)),
      );
    }
    expect(falseFrames).toEqual([]);
  });
});

test("the board parser takes no damaged frame for a good one", () => {
  const [parser, random] = [boardParser(), new Random(4)];
  const messages = Array.from({ length: rounds }, () => awkwardBytes(random, 1 + random.below(30)));
  const stream = messages.flatMap((message) => damage(random, parser.encode(message), 4));
  const sent = new Set(messages.map(hex));
  expect(
    inPieces(random, stream)
      .flatMap((piece) => parser.push(piece).map(hex))
      .filter((found) => !sent.has(found)),
  ).toEqual([]);
});

test.each(Object.entries(families))(
  "a %s sync read with one damaged reply gives no servo a value that it did not send",
  async (_, family) => {
    const random = new Random(5);
    const ids = [1, 2, 3, 4, 5, 6];
    let truth;
    let outbox = [];
    const wire = new Wire({
      get nextSeconds() {
        return outbox.length > 0 ? 0 : Infinity;
      },
      receive() {
        truth = ids.map(() => awkwardBytes(random, 8));
        const frames = ids.map((id, at) => [...family.codec.encodeReply(id, 0, truth[at])]);
        const victim = random.below(ids.length);
        outbox = inPieces(random, frames.with(victim, damage(random, frames[victim])).flat());
      },
      transmit: () => outbox.shift() ?? null,
    });
    const bus = new ServoBus(wire, family);
    const counts = { right: 0, wrong: 0 };
    for (let round = 0; round < rounds; round++) {
      await bus.gather(
        { address: 56, size: 8 },
        ids,
        { attemptSeconds: [0.001], deadlineSeconds: Infinity },
        (at, { data }) => {
          counts[hex(data) === hex(truth[at]) ? "right" : "wrong"]++;
        },
      );
    }
    expect(counts.wrong).toBe(0);
    expect(counts.right).toBeGreaterThan(4 * rounds);
  },
);
