import type { Cycle } from "../timing.js";
import { idsOf, type Patience, type ServoBus, type Span } from "./bus.js";
import type { Packet } from "./codec.js";
import { type Family, type Trouble, voltsPerUnit } from "./family.js";
import type { ServoInfo } from "./inventory.js";
import { decodeValue } from "./register.js";

/** A servo's newest reply. Position, velocity and load are in its own units. */
export interface Reading {
  /** Whether the last refresh brought a reply. */
  fresh: boolean;
  position: number;
  velocity: number;
  load: number;
  volts: number;
  temperature: number;
  /** Its `troubles` bits. */
  troubles: number;
  /** For how many replies in a row something has been wrong. */
  troubledReplies: number;
  /** How many refreshes in a row have brought no reply, retries and all. */
  missesInRow: number;
}

/** One wild reading, or a dip in the supply as a motor starts, is no fault. */
const repliesToBelieveTrouble = 5;
const syncWriteOverheadBytes = 14;

const troubleWords: Readonly<Record<Exclude<Trouble, "voltage">, string>> = {
  encoder: "an encoder error. Cycle its power, and replace it if the error stays",
  heat: "overheating. Let it cool, then cycle its power",
  current: "too much current. Check for a jam, then cycle its power",
  overload: "an overload. Check for a jam or too heavy a load, then cycle its power",
};

function stateSpan({ registers: { position, velocity, load, voltage, temperature } }: Family): Span {
  const wanted = [position, velocity, load, voltage, temperature];
  const address = Math.min(...wanted.map((register) => register.address));
  return { address, size: Math.max(...wanted.map((register) => register.address + register.size)) - address };
}

/** The state and health of some servos, from one sync read at a time. */
export class Readings {
  readonly all: readonly Reading[];
  readonly #bus: ServoBus;
  readonly #servos: readonly ServoInfo[];
  readonly #ids: readonly number[];
  readonly #span: Span;
  /** Servos that raise an alert whose cause has not been read yet. */
  readonly #unexplained = new Set<number>();

  constructor(bus: ServoBus, servos: readonly ServoInfo[]) {
    this.#bus = bus;
    this.#servos = servos;
    this.#ids = idsOf(servos);
    this.#span = stateSpan(bus.family);
    const unmeasured = { position: NaN, velocity: NaN, load: NaN, volts: NaN, temperature: NaN };
    this.all = servos.map(() => ({ ...unmeasured, fresh: false, troubles: 0, troubledReplies: 0, missesInRow: 0 }));
  }

  async refresh(patience: Patience = this.#bus.unhurried(this.#span, this.#ids)): Promise<void> {
    for (const reading of this.all) reading.fresh = false;
    await this.#bus.gather(this.#span, this.#ids, patience, this.#store);
    for (const reading of this.all) reading.missesInRow = reading.fresh ? 0 : reading.missesInRow + 1;
    if (this.#unexplained.size > 0) await this.#explainAlerts(patience);
  }

  /** A refresh and a sync write of goals, for timing. */
  get cycle(): Cycle {
    const { family, link } = this.#bus;
    const remedies = [
      family.registers.returnDelay &&
        "A new servo waits 0.5 ms to answer, until `reins calibrate` clears its return delay.",
      link.baud < 1_000_000 && "`reins calibrate --new-baud` raises a servo's baud rate.",
    ];
    const writeBytes = syncWriteOverheadBytes + this.#ids.length * (1 + family.registers.goalPosition.size);
    return { link, writeBytes, remedy: remedies.filter(Boolean).join(" "), read: () => this.refresh() };
  }

  /** What is wrong with a servo, and the remedy, as words that follow "reports". Null if nothing is. */
  troubleOf(index: number): string | null {
    const { troubles, troubledReplies, volts, temperature } = this.all[index];
    if (troubledReplies < repliesToBelieveTrouble) return null;
    const { troubleBits, alertBit } = this.#bus.family;
    const words = Object.entries(troubleWords)
      .filter(([trouble]) => troubles & troubleBits[trouble as Trouble])
      .map(([trouble, text]) => (trouble === "heat" ? `${temperature} °C: ${text}` : text));
    if (troubles & troubleBits.voltage && alertBit !== null && !this.#isSupplyWrong(index)) {
      // Such a servo keeps an error until it restarts, so the supply may only have dipped.
      words.unshift(
        `a voltage error, and its supply now reads ${volts.toFixed(1)} V. Check that, then cycle its power`,
      );
    } else if (troubles & troubleBits.voltage || this.#isSupplyWrong(index)) {
      // A variant's own range may be narrower, but mostly at the top: a 7.4 V STS3215 complains of 12 V.
      const side = volts < this.#servos[index].model.volts[0] + 1 ? "under" : "over";
      words.unshift(`${side}-voltage: its supply reads ${volts.toFixed(1)} V. Use the supply that its label asks for`);
    }
    return words.join("; and ") || "a hardware error. Cycle its power";
  }

  #isSupplyWrong(index: number): boolean {
    const { volts } = this.all[index];
    const limits = this.#servos[index].model.volts;
    // No servo could answer on 0 V, so that means that it does not measure it.
    return volts !== 0 && (volts < limits[0] || volts > limits[1]);
  }

  readonly #store = (index: number, { code, data }: Packet): void => {
    const { registers, alertBit } = this.#bus.family;
    const start = this.#span.address;
    const reading = this.all[index];
    reading.fresh = true;
    reading.position = decodeValue(registers.position, data, registers.position.address - start);
    reading.velocity = decodeValue(registers.velocity, data, registers.velocity.address - start);
    reading.load = decodeValue(registers.load, data, registers.load.address - start);
    reading.volts = decodeValue(registers.voltage, data, registers.voltage.address - start) * voltsPerUnit;
    reading.temperature = decodeValue(registers.temperature, data, registers.temperature.address - start);

    const alerts = code & (alertBit ?? 0xff);
    if (alertBit === null || alerts === 0) reading.troubles = alerts;
    else if (reading.troubles === 0) this.#unexplained.add(index);
    reading.troubledReplies = alerts !== 0 || this.#isSupplyWrong(index) ? reading.troubledReplies + 1 : 0;
  };

  async #explainAlerts(patience: Patience): Promise<void> {
    const indices = [...this.#unexplained];
    this.#unexplained.clear();
    const ids = indices.map((index) => this.#ids[index]);
    const causes = await this.#bus.tryRead(this.#bus.family.registers.troubles, ids, patience);
    indices.forEach((index, at) => (this.all[index].troubles = causes[at] ?? 0));
  }
}
