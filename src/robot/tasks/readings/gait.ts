// Readings that walking policies observe.
import { z } from "zod";
import { positiveQuantity, quantity } from "../../../config/units.js";
import { partsIn, type Readings } from "./reading.js";

const orientationName = z.string().min(1).default("orientation");
const phaseSchema = z.object({
  frequency: positiveQuantity("Hz"),
  offsets: z.array(quantity("rad")).min(1).max(64).default([0]),
});
const constantSchema = z.object({
  name: z.string().min(1).default("value"),
  values: z.array(z.number()).min(1).max(4096),
});

export const gaitReadings: Readings = {
  gravity: {
    keys: ["name"],
    create({ builder, term }) {
      const start = builder.signal({ name: term.at("name").parse(orientationName), size: 4, from: "robot" }, term);
      return {
        parts: partsIn("", ["x", "y", "z"]),
        read({ signals }, values) {
          const w = signals[start];
          const x = signals[start + 1];
          const y = signals[start + 2];
          const z = signals[start + 3];
          // An IMU with no orientation sends zeros, which become NaN here and so stop the robot.
          const squared = w * w + x * x + y * y + z * z;
          values[0] = (2 * (w * y - x * z)) / squared;
          values[1] = (-2 * (w * x + y * z)) / squared;
          values[2] = (2 * (x * x + y * y)) / squared - 1;
        },
      };
    },
  },

  phase: {
    keys: Object.keys(phaseSchema.shape),
    create({ builder, term }) {
      const { frequency, offsets } = term.parse(phaseSchema);
      const radiansPerTick = (2 * Math.PI * frequency) / builder.robot.rate;
      return {
        parts: partsIn(
          "",
          ["cos", "sin"].flatMap((name) => offsets.map((_, at) => `${name}${at}`)),
        ),
        read({ tick }, values) {
          for (let at = 0; at < offsets.length; at++) {
            values[at] = Math.cos(tick * radiansPerTick + offsets[at]);
            values[offsets.length + at] = Math.sin(tick * radiansPerTick + offsets[at]);
          }
        },
      };
    },
  },

  constant: {
    keys: Object.keys(constantSchema.shape),
    create({ term }) {
      const { name, values: fixed } = term.parse(constantSchema);
      return {
        parts: partsIn(
          "",
          fixed.map((_, at) => `${name}${at}`),
        ),
        read: (_, values) => values.set(fixed),
      };
    },
  },
};
