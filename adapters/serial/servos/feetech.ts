import { type Family, largestOffset, radiansPerTick } from "./family.js";
import { feetechCodec } from "./feetech-codec.js";

const fineSpeedBit = 1 << 2;
const multiTurnFeedbackBit = 1 << 4;
const names: Readonly<Record<number, string>> = { 777: "STS3215", 2825: "STS3250" };
const stsSeries = 9;
/** The SCS15-2, SCSXX-2, SCS225 and SCS40-2 share the STS series' number, but not its registers. */
const scsVersions = [15, 20, 35, 40];

/** A model number is a series and a version. On an HLS servo, the bit that we set for fine speeds reverses the motor. */
function isSts(model: number): boolean {
  return (model & 0xff) === stsSeries && !scsVersions.includes(model >> 8);
}

/** Feetech's STS series, as in the SO-100 and SO-101 arms. */
export const feetech: Family = {
  name: "feetech",
  codec: feetechCodec,
  registers: {
    model: { address: 3, size: 2 },
    id: { address: 5, size: 1 },
    baud: { address: 6, size: 1 },
    minPosition: { address: 9, size: 2 },
    maxPosition: { address: 11, size: 2 },
    topEffort: { address: 16, size: 2 },
    options: { address: 18, size: 1 },
    homingOffset: { address: 31, size: 2, sign: 11 },
    mode: { address: 33, size: 1 },
    torque: { address: 40, size: 1 },
    accelerationLimit: { address: 41, size: 1 },
    goalPosition: { address: 42, size: 2, sign: 15 },
    speedLimit: { address: 46, size: 2, sign: 15 },
    goalVelocity: { address: 46, size: 2, sign: 15 },
    effortLimit: { address: 48, size: 2 },
    lock: { address: 55, size: 1 },
    position: { address: 56, size: 2, sign: 15 },
    velocity: { address: 58, size: 2, sign: 15 },
    load: { address: 60, size: 2, sign: 10 },
    voltage: { address: 62, size: 1 },
    temperature: { address: 63, size: 1 },
    troubles: { address: 65, size: 1 },
    moving: { address: 66, size: 1 },
  },
  highestId: 253,
  baudCodes: new Map([
    [1_000_000, 0],
    [500_000, 1],
    [115_200, 4],
    [250_000, 2],
    [128_000, 3],
    [76_800, 5],
    [57_600, 6],
    [38_400, 7],
  ]),
  factoryBaud: 1_000_000,
  modeCodes: { position: 0, velocity: 1 },
  options: { set: fineSpeedBit, clear: multiTurnFeedbackBit },
  mirrorBit: 0,
  fullEffort: 1000,
  offsetSign: -1,
  offsetLimit: largestOffset,
  multiTurn: null,
  impossibleSpeed: 15,
  troubleBits: { voltage: 1 << 0, encoder: 1 << 1, heat: 1 << 2, current: 1 << 3, overload: 1 << 5 },
  alertBit: null,
  speedUnit: (options) => (options & fineSpeedBit ? 1 : 50) * radiansPerTick,
  modelOf: (number) =>
    isSts(number) ? { name: names[number] ?? `model ${number}`, volts: [4, 14], stallLoad: 1000 } : null,
};
