export interface Picture {
  /** When it was taken: in seconds since 1970, or on the loop's clock if the camera is simulated. */
  readonly seconds: number;
  readonly format: "jpeg" | "png";
  readonly data: Uint8Array;
}

/** By its first bytes. Null for anything else. */
export function pictureFormatOf(data: Uint8Array): Picture["format"] | null {
  if (data[0] === 0xff && data[1] === 0xd8) return "jpeg";
  return data[0] === 0x89 && data[1] === 0x50 ? "png" : null;
}

export interface CameraListener {
  picture(picture: Picture): void;
  /** No more pictures will come. */
  failed(reason: string): void;
}

/** Decoding and encoding take milliseconds, so open a camera on another thread than the control loop's. */
export interface Camera {
  close(): Promise<void>;
}
