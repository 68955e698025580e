import { z } from "zod";
import { filePath } from "../../config/config.js";
import { quantity } from "../../config/units.js";

const mostCameras = 16;
const pixels = z.int().min(16).max(8192);
const size = z.tuple([pixels, pixels]);
const rate = quantity("Hz", z.number().min(1).max(1000));

const cameraSchema = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("v4l2"),
    device: filePath,
    size: size.optional(),
    rate: rate.optional(),
    format: z.string().regex(/^\w+$/, 'expected a format such as "mjpeg" or "yuyv422".').optional(),
  }),
  z.strictObject({
    type: z.literal("ros"),
    topic: z.string().min(1),
    url: z.url({ protocol: /^wss?$/, error: "expected an address such as ws://127.0.0.1:9090." }).optional(),
  }),
  z.strictObject({
    type: z.literal("mujoco"),
    camera: z.string().min(1).optional(),
    size: size.default([640, 480]),
    rate: rate.default(10),
  }),
]);

export type CameraSettings = z.output<typeof cameraSchema>;

/** A robot file's `cameras:` block, by the names that recordings give them. */
export const camerasSchema = z
  .record(z.string(), cameraSchema)
  .refine((cameras) => Object.keys(cameras).length <= mostCameras, `expected at most ${mostCameras} cameras.`)
  .refine(
    (cameras) => Object.keys(cameras).every((name) => /^[\p{L}\p{N}_-]{1,100}$/u.test(name)),
    'expected names of letters, digits, "_" and "-", since datasets use them as folder names.',
  )
  .nullish()
  .transform((cameras) => cameras ?? {});
