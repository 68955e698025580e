import { dynamixelCodec } from "./dynamixel-codec.js";
import type { Family, ServoModel } from "./family.js";

const timeBasedProfileBit = 1 << 2;

// Stall figures are ROBOTIS's. The load register counts 2.69 mA on an XM, 1 mA on an XL330 and 0.1 % on the others.
const models: Readonly<Record<number, ServoModel>> = {
  1020: { name: "XM430-W350", volts: [9.5, 16], stallLoad: 2300 / 2.69, stallTorque: 4.1 },
  1030: { name: "XM430-W210", volts: [9.5, 16], stallLoad: 2300 / 2.69, stallTorque: 3.0 },
  1060: { name: "XL430-W250", volts: [6, 14], stallLoad: 1000 },
  1070: { name: "XC430-W150", volts: [6, 16], stallLoad: 1000 },
  1080: { name: "XC430-W240", volts: [6, 16], stallLoad: 1000 },
  1090: { name: "2XL430-W250", volts: [6, 16], stallLoad: 1000 },
  1120: { name: "XM540-W270", volts: [9.5, 16], stallLoad: 4400 / 2.69, stallTorque: 10.6 },
  1160: { name: "2XC430-W250", volts: [6, 16], stallLoad: 1000 },
  1190: { name: "XL330-M077", volts: [3.5, 7], stallLoad: 1470, stallTorque: 0.215 },
  1200: { name: "XL330-M288", volts: [3.5, 7], stallLoad: 1470, stallTorque: 0.52 },
};

/** ROBOTIS's X series, on Protocol 2.0. */
export const dynamixel: Family = {
  name: "dynamixel",
  codec: dynamixelCodec,
  registers: {
    model: { address: 0, size: 2 },
    id: { address: 7, size: 1 },
    baud: { address: 8, size: 1 },
    returnDelay: { address: 9, size: 1 },
    options: { address: 10, size: 1 },
    mode: { address: 11, size: 1 },
    homingOffset: { address: 20, size: 4, sign: "complement" },
    topEffort: { address: 36, size: 2 },
    topCurrent: { address: 38, size: 2 },
    topSpeed: { address: 44, size: 4 },
    maxPosition: { address: 48, size: 4 },
    minPosition: { address: 52, size: 4 },
    torque: { address: 64, size: 1 },
    troubles: { address: 70, size: 1 },
    watchdog: { address: 98, size: 1 },
    effortLimit: { address: 100, size: 2, sign: "complement" },
    goalCurrent: { address: 102, size: 2, sign: "complement" },
    goalVelocity: { address: 104, size: 4, sign: "complement" },
    accelerationLimit: { address: 108, size: 4 },
    speedLimit: { address: 112, size: 4 },
    goalPosition: { address: 116, size: 4, sign: "complement" },
    moving: { address: 122, size: 1 },
    load: { address: 126, size: 2, sign: "complement" },
    velocity: { address: 128, size: 4, sign: "complement" },
    position: { address: 132, size: 4, sign: "complement" },
    voltage: { address: 144, size: 2 },
    temperature: { address: 146, size: 1 },
  },
  highestId: 252,
  baudCodes: new Map([
    [1_000_000, 3],
    [57_600, 1],
    [115_200, 2],
    [2_000_000, 4],
    [3_000_000, 5],
    [4_000_000, 6],
    [9600, 0],
  ]),
  factoryBaud: 57_600,
  modeCodes: { effort: 0, velocity: 1, position: 3 },
  options: { set: 0, clear: timeBasedProfileBit },
  mirrorBit: 1 << 0,
  fullEffort: 885,
  offsetSign: 1,
  offsetLimit: 1_044_479,
  multiTurn: { modeCodes: [4, 5], plainOffsetLimit: 1024 },
  impossibleSpeed: 50,
  troubleBits: { voltage: 1 << 0, heat: 1 << 2, encoder: 1 << 3, current: 1 << 4, overload: 1 << 5 },
  alertBit: 1 << 7,
  speedUnit: () => (0.229 * Math.PI) / 30,
  modelOf(number) {
    const isXSeries = number >= 1000 && number < 2000;
    return models[number] ?? (isXSeries ? { name: `model ${number}`, volts: [3.5, 30], stallLoad: null } : null);
  },
};
