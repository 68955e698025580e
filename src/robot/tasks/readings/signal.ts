import { z } from "zod";
import { signalReader, type Readings } from "./reading.js";

const signalSchema = z.object({
  name: z.string().min(1),
  size: z.int().min(1).max(4096).default(1),
  unit: z.string().default(""),
  from: z.enum(["robot", "outside"]).default("robot"),
  simulated: z.array(z.number()).optional(),
});

export const signalReadings: Readings = {
  signal: {
    keys: Object.keys(signalSchema.shape),
    create({ builder, term }) {
      const { name, size, unit, from, simulated } = term.parse(signalSchema);
      if (simulated && (from !== "outside" || simulated.length !== size)) {
        throw term.at("simulated").error(`expected ${size} values, for a signal "from: outside".`);
      }
      return {
        parts: Array.from({ length: size }, (_, at) => ({ name: size === 1 ? name : `${name}.${at}`, unit })),
        read: signalReader(builder.signal({ name, size, from, ...(simulated && { simulated }) }, term)),
      };
    },
  },
};
