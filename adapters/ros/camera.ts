import { setTimeout as sleep } from "node:timers/promises";
import { type Picture, pictureFormatOf } from "../../src/core/camera.js";
import { Connection } from "./link/connection.js";
import { field, secondsOf, stampOf, types } from "./messages.js";

export interface CameraFrame extends Omit<Picture, "seconds"> {
  /** When it was taken, by the camera's clock or in simulated time. NaN if the camera does not stamp. */
  readonly stampSeconds: number;
}

const retryMs = 500;

/**
 * Calls `receive` with each sensor_msgs/CompressedImage on `topic`, until it is closed. It has its own connection, so
 * that pictures never hold up commands, and makes it again if it is lost. Throws if the bridge cannot be reached.
 */
export async function watchCamera(
  url: string,
  topic: string,
  receive: (frame: CameraFrame) => void,
): Promise<{ close(): Promise<void> }> {
  const decode = (message: unknown): void => {
    const text = field(message, "data");
    const data = Buffer.from(typeof text === "string" ? text : "", "base64");
    // The `format` field is free text, and a depth image has a header before its PNG, so the bytes decide.
    const format = pictureFormatOf(data);
    if (format) receive({ data, format, stampSeconds: secondsOf(stampOf(message)) || NaN });
  };
  let connection: Connection | undefined = await Connection.open(url);
  const closing = new AbortController();
  const keep = async (): Promise<void> => {
    while (!closing.signal.aborted) {
      connection?.subscribe({ topic, type: types.image, receive: decode });
      await connection?.closed;
      const reopened = sleep(retryMs, url, { signal: closing.signal }).then((again) => Connection.open(again));
      connection = await reopened.catch(() => undefined);
    }
    await connection?.close();
  };
  const kept = keep();
  return {
    async close() {
      closing.abort();
      await connection?.close();
      await kept;
    },
  };
}
