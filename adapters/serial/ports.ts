import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";

// These look at names and attributes only: opening a port resets some devices.

/** USB adapters and boards on Linux and macOS, and the UARTs of a Raspberry Pi or a Jetson. */
const portName = /^(ttyACM|ttyUSB|ttyAMA|ttyTHS|cu\.(usb|wchusb|SLAB))/;

export interface PortListing {
  readonly path: string;
  /** A name for it that stays the same across replugs. */
  readonly stablePath: string | null;
}

export function listPorts(root = "/"): PortListing[] {
  const entries = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const stablePaths = entries(join(root, "dev/serial/by-id")).filter((path) => existsSync(path));
  return entries(join(root, "dev"))
    .filter((path) => portName.test(basename(path)))
    .map((path) => ({
      path,
      stablePath: stablePaths.find((stable) => realpathSync(stable) === realpathSync(path)) ?? null,
    }));
}

/** How many milliseconds a port's FTDI adapter holds replies back, and the file that sets it. Null if it has none. */
export function latencyTimerOf(port: string, root = "/"): { milliseconds: number; file: string } | null {
  const file = join(root, "sys/class/tty", basename(realpathSync(port)), "device/latency_timer");
  return existsSync(file) ? { milliseconds: Number(readFileSync(file, "utf8")), file } : null;
}
