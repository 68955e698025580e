import { describe, expect, test } from "vitest";
import { cobsDecode, cobsEncode, encodeFrame } from "../../adapters/serial/board/frames.js";
import { FrameScanner } from "../../adapters/serial/servos/codec.js";
import { dynamixelCodec, encodeFastReply } from "../../adapters/serial/servos/dynamixel-codec.js";
import { feetechCodec } from "../../adapters/serial/servos/feetech-codec.js";
import { decodeValue, encodeValue } from "../../adapters/serial/servos/register.js";
import { bytesOf } from "./support.js";

// The makers' worked examples: what it is, id, instruction or status, parameters, and the whole frame.
const goals = ["01", "02", "03", "04"].map((id) => `${id} 00 08 00 00 E8 03`).join(" ");
const examples = {
  feetech: {
    codec: feetechCodec,
    requests: [
      ["ping", 1, 0x01, "", "FF FF 01 02 01 FB"],
      ["read", 1, 0x02, "38 02", "FF FF 01 04 02 38 02 BE"],
      ["write", 1, 0x03, "2A 00 08 00 00 E8 03", "FF FF 01 09 03 2A 00 08 00 00 E8 03 D5"],
      ["sync write", 254, 0x83, `2A 06 ${goals}`, `FF FF FE 20 83 2A 06 ${goals} 58`],
      ["sync read", 254, 0x82, "38 08 01 02", "FF FF FE 06 82 38 08 01 02 36"],
    ],
    replies: [
      ["ping", 1, 0, "", "FF FF 01 02 00 FC"],
      ["read", 1, 0, "18 05", "FF FF 01 04 00 18 05 DD"],
      ["sync read, first", 1, 0, "00 08 00 00 00 00 79 1E", "FF FF 01 0A 00 00 08 00 00 00 00 79 1E 55"],
      ["sync read, second", 2, 0, "FF 07 00 00 00 00 77 23", "FF FF 02 0A 00 FF 07 00 00 00 00 77 23 53"],
    ],
  },
  dynamixel: {
    codec: dynamixelCodec,
    requests: [
      ["ping", 1, 0x01, "", "FF FF FD 00 01 03 00 01 19 4E"],
      ["broadcast ping", 254, 0x01, "", "FF FF FD 00 FE 03 00 01 31 42"],
      ["read", 1, 0x02, "84 00 04 00", "FF FF FD 00 01 07 00 02 84 00 04 00 1D 15"],
      ["write", 1, 0x03, "74 00 00 02 00 00", "FF FF FD 00 01 09 00 03 74 00 00 02 00 00 CA 89"],
      ["sync read", 254, 0x82, "84 00 04 00 01 02", "FF FF FD 00 FE 09 00 82 84 00 04 00 01 02 CE FA"],
      [
        "sync write",
        254,
        0x83,
        "74 00 04 00 01 96 00 00 00 02 AA 00 00 00",
        "FF FF FD 00 FE 11 00 83 74 00 04 00 01 96 00 00 00 02 AA 00 00 00 82 87",
      ],
      ["fast sync read", 254, 0x8a, "84 00 04 00 03 07 04", "FF FF FD 00 FE 0A 00 8A 84 00 04 00 03 07 04 20 F2"],
      ["torque on", 1, 0x03, "40 00 01", "FF FF FD 00 01 06 00 03 40 00 01 DB 66"],
      ["watchdog", 1, 0x03, "62 00 05", "FF FF FD 00 01 06 00 03 62 00 05 68 E4"],
      ["stuffed write", 1, 0x03, "74 00 FF FF FD FF", "FF FF FD 00 01 0A 00 03 74 00 FF FF FD FD FF 23 E5"],
    ],
    replies: [
      ["ping", 1, 0, "06 04 26", "FF FF FD 00 01 07 00 55 00 06 04 26 65 5D"],
      ["read", 1, 0, "A6 00 00 00", "FF FF FD 00 01 08 00 55 00 A6 00 00 00 8C C0"],
      ["write", 1, 0, "", "FF FF FD 00 01 04 00 55 00 A1 0C"],
      ["sync read", 2, 0, "1F 08 00 00", "FF FF FD 00 02 08 00 55 00 1F 08 00 00 BA BE"],
    ],
  },
};

function scan(codec, hex) {
  const scanner = new FrameScanner(codec);
  scanner.push(bytesOf(hex));
  return scanner.next(1024);
}

describe.each(Object.entries(examples))(
  "the %s codec reproduces the maker's example",
  (_, { codec, requests, replies }) => {
    test.each(requests)("request: %s", (_, id, code, data, frame) => {
      expect(Uint8Array.from(codec.encodeRequest(id, code, bytesOf(data)))).toEqual(bytesOf(frame));
      expect(codec.decodeRequest(scan(codec, frame))).toEqual({ id, code, data: bytesOf(data) });
    });

    test.each(replies)("reply: %s", (_, id, code, data, frame) => {
      expect(Uint8Array.from(codec.encodeReply(id, code, bytesOf(data)))).toEqual(bytesOf(frame));
      expect(codec.decodeReply(scan(codec, frame))).toEqual({ id, code, data: bytesOf(data) });
    });
  },
);

test("the joint answer to a Fast Sync Read is the manual's", () => {
  const parts = [
    [3, "A6 00 00 00"],
    [7, "1F 08 00 00"],
    [4, "FF 03 00 00"],
  ].map(([id, data]) => ({ id, code: 0, data: bytesOf(data) }));
  expect(Uint8Array.from(encodeFastReply(parts))).toEqual(
    bytesOf("FF FF FD 00 FE 19 00 55 00 03 A6 00 00 00 84 08 00 07 1F 08 00 00 16 CA 00 04 FF 03 00 00 D1 9E"),
  );
});

test("a board's frame ends in the standard CRC-32, whose check value is CBF43926", () => {
  expect(encodeFrame(Buffer.from("123456789"))).toEqual(bytesOf("00 0E 31 32 33 34 35 36 37 38 39 26 39 F4 CB 00"));
});

test.each([
  [{ size: 2, sign: 15 }, -100, "64 80"],
  [{ size: 2, sign: 11 }, -2047, "FF 0F"],
  [{ size: 4, sign: "complement" }, -131073, "FF FF FD FF"],
])("a register like %o holds %i as %s", (register, value, hex) => {
  const bytes = new Uint8Array(register.size);
  encodeValue(register, value, bytes, 0);
  expect(bytes).toEqual(bytesOf(hex));
  expect(decodeValue(register, bytes, 0)).toBe(value);
});

test.each([NaN, Infinity, 0.5, 2048, -2048])(
  "%d is refused by an 11-bit register instead of wrapping round",
  (value) => {
    expect(() => encodeValue({ address: 31, size: 2, sign: 11 }, value, [], 0)).toThrow("does not fit");
  },
);

const run = Buffer.from(Array.from({ length: 254 }, (_, at) => at + 1)).toString("hex");

test.each([
  ["00", "01 01"],
  ["11 22 00 33", "03 11 22 02 33"],
  ["11 00 00 00", "02 11 01 01 01"],
  [run, `FF ${run}`],
  [`${run} FF`, `FF ${run} 02 FF`],
  [`${run} 00`, `FF ${run} 01 01`],
])("COBS case %# is as published", (plain, encoded) => {
  expect(cobsEncode(bytesOf(plain))).toEqual([...bytesOf(encoded)]);
  expect(cobsDecode([...bytesOf(encoded)])).toEqual([...bytesOf(plain)]);
});
