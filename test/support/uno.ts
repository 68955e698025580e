import { execFileSync, spawn } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/core/package.js";

const arduino = "/usr/share/arduino/hardware/arduino/avr";
const core = join(arduino, "cores/arduino");
const coreFiles =
  "main.cpp abi.cpp Print.cpp HardwareSerial.cpp HardwareSerial0.cpp WInterrupts.c hooks.c wiring.c wiring_analog.c wiring_digital.c";

/** Compiles the sketch for an Uno, with `edit` applied to its channels.h, and returns the program's path. */
export function buildFirmware(folder, edit = (text) => text) {
  cpSync(packagePath("adapters/serial/firmware/reins_board"), folder, { recursive: true });
  writeFileSync(join(folder, "channels.h"), edit(readFileSync(join(folder, "channels.h"), "utf8")));
  const flags = "-Os -flto -w -mmcu=atmega328p -DF_CPU=16000000L -std=gnu++11 -fno-exceptions -Wl,--gc-sections";
  const includes = [`-I${core}`, `-I${arduino}/variants/standard`];
  const sources = [...coreFiles.split(" ").map((file) => join(core, file)), "-x", "c++", "reins_board.ino"];
  execFileSync("avr-gcc", [...flags.split(" "), ...includes, ...sources, "-o", "firmware.elf"], { cwd: folder });
  return join(folder, "firmware.elf");
}

export function buildSimulator(folder) {
  const program = join(folder, "uno");
  execFileSync("gcc", [
    "-std=gnu23",
    "-O2",
    packagePath("test/fixtures/serial/uno.c"),
    "-o",
    program,
    "-lsimavr",
    "-lelf",
    "-lm",
  ]);
  return program;
}

/** The firmware under simavr, as a Link and a Clock. Its time passes only while it is waited for. */
export class Uno {
  name = "the Uno";
  baud = 115_200;
  lost = null;
  /** What its pins show: see uno.c. */
  pins = { seconds: 0 };
  #unsent = "";
  #received = "";
  #child;
  #lines;

  constructor(simulator, firmware) {
    this.#child = spawn(simulator, [firmware], { stdio: ["pipe", "pipe", "inherit"] });
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    onTestFinished(() => void this.#child.kill());
  }

  connect = async () => this;
  close = async () => {};
  now = () => this.pins.seconds;
  nowSeconds = this.now;

  send(bytes) {
    this.#unsent += Buffer.from(bytes).toString("hex");
  }

  take() {
    const bytes = Buffer.from(this.#received, "hex");
    this.#received = "";
    return bytes.length > 0 ? bytes : null;
  }

  async wait(deadlineSeconds) {
    this.#child.stdin.write(`${Math.ceil(deadlineSeconds * 1e6) + 1} ${this.#unsent}\n`);
    this.#unsent = "";
    this.pins = JSON.parse((await this.#lines.next()).value);
    this.#received += this.pins.sent;
  }

  async run(seconds) {
    for (const end = this.now() + seconds; this.now() < end;) await this.wait(end);
  }

  wakeAt(seconds, wake) {
    void this.run(seconds - this.now()).then(wake);
  }
}
