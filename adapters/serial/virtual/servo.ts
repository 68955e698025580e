import { clamp } from "../../../src/core/numbers.js";
import {
  type Family,
  largestOffset,
  lastTick,
  middleTick,
  radiansPerTick,
  type Registers,
  type Trouble,
  voltsPerUnit,
  watchdogTripped,
  watchdogUnitSeconds,
  withinTurn,
} from "../servos/family.js";
import { decodeValue, encodeValue, type Register } from "../servos/register.js";
import type { Shaft } from "./mechanism.js";

/** How a servo is built into its joint. */
export interface Mount {
  /** The encoder's count when the joint's angle is 0. */
  readonly zeroCount: number;
  readonly sign: 1 | -1;
}

export type RegisterValues = Partial<Record<keyof Registers, number>>;

/** What each kind of virtual servo holds when it leaves the factory, except that it answers with no delay. */
const kinds = {
  feetech: { registers: { model: 777, options: 0b1100 }, atPowerOn: { lock: 1 }, ramStart: 40, hottest: 70 },
  dynamixel: {
    registers: { model: 1020, mode: 3, topSpeed: 200, topCurrent: 1193 },
    atPowerOn: {},
    ramStart: 64,
    hottest: 80,
  },
} as const;

/** Dynamixel's error numbers. A Feetech servo has none, and ignores what it cannot do. */
export const Refusal = { none: 0, instruction: 2, range: 4, access: 7 } as const;

const handSpeed = 1.5;
const stillSpeed = 0.05;
const recentre = 128;

/** An STS3215 or an XM430-W350, as far as its registers show. */
export class VirtualServo {
  volts = 12;
  temperature = 30;
  /** How long a goal takes to reach the motor. */
  delaySeconds = 0;
  /** How far the goal can reverse before the shaft follows. */
  backlashRadians = 0;
  /** The joint's true angle, less what the encoder makes of it. */
  offsetRadians = 0;
  /** Where a hand takes the joint while torque is off. One holds it from the start, until torque first comes on. */
  handAngle: number | null;
  readonly #memory = new Uint8Array(256);
  /** What survives a loss of power. */
  readonly #saved: Uint8Array;
  /** Recent values of the goal register, oldest first. */
  #goals: { readonly seconds: number; readonly value: number }[] = [];
  #ageSeconds = 0;
  #silentSeconds = 0;
  #turnTicks = 0;

  constructor(
    readonly family: Family,
    readonly shaft: Shaft,
    values: RegisterValues,
    readonly mount: Mount = { zeroCount: middleTick, sign: 1 },
  ) {
    const { registers, ramStart } = kinds[family.name];
    const common = { maxPosition: lastTick, topEffort: family.fullEffort, baud: family.baudCodes.get(1_000_000) };
    this.#store({ ...common, ...registers, ...values });
    this.#saved = this.#memory.slice(0, ramStart);
    this.handAngle = shaft.angle;
    this.restart();
    this.#store(values);
  }

  get(name: keyof Registers): number {
    const register = this.family.registers[name];
    return register ? decodeValue(register, this.#memory, register.address) : 0;
  }

  /** The status byte of its replies. */
  get status(): number {
    const troubles = this.get("troubles");
    return troubles && (this.family.alertBit ?? troubles);
  }

  restart(): void {
    this.#memory.fill(0).set(this.#saved);
    this.#store({ effortLimit: this.get("topEffort"), ...kinds[this.family.name].atPowerOn });
    this.#countTurnsAnew();
    if (this.family.name === "dynamixel") this.#store({ goalPosition: this.get("position") });
  }

  /** Any packet on the bus feeds the watchdog. */
  hearTraffic(): void {
    this.#silentSeconds = 0;
  }

  read(address: number, size: number): Uint8Array {
    return this.#memory.slice(address, address + size);
  }

  write(address: number, data: Uint8Array): number {
    const { registers } = this.family;
    const touches = (register?: Register): boolean =>
      register !== undefined && register.address < address + data.length && address < register.address + register.size;
    const isSetting = address < this.#saved.length;
    const isStrict = this.family.name === "dynamixel";
    if (address + data.length > registers.load.address) return Refusal.access;
    if (isStrict && isSetting && this.get("torque")) return Refusal.access;
    const isGoal = [registers.goalPosition, registers.goalVelocity, registers.goalCurrent].some(touches);
    if (isGoal && this.get("watchdog") === watchdogTripped) return Refusal.range;

    const before = this.#memory.slice();
    this.#memory.set(data, address);
    const goal = this.get("goalPosition");
    if (isStrict && touches(registers.goalPosition) && goal !== this.#withinLimits(goal)) {
      this.#memory.set(before);
      return Refusal.range;
    }
    if (isSetting && !this.get("lock")) this.#saved.set(data.subarray(0, this.#saved.length - address), address);
    // Feetech's own examples rely on a goal turning torque on.
    if (!isStrict && touches(registers.goalPosition) && !touches(registers.torque)) this.#store({ torque: 1 });
    if (!isStrict && this.get("torque") === recentre) this.#recentre();
    if (touches(registers.mode)) this.#countTurnsAnew();
    this.#sense();
    return Refusal.none;
  }

  /** Runs the servo's controller and sensors. The mechanism then moves the shaft. */
  advance(seconds: number): void {
    this.#ageSeconds += seconds;
    this.#silentSeconds += seconds;
    const watchdog = this.get("watchdog");
    if (this.get("torque") && watchdog > 0 && this.#silentSeconds > watchdog * watchdogUnitSeconds) {
      this.#store({ watchdog: watchdogTripped, goalPosition: this.get("position"), goalVelocity: 0, goalCurrent: 0 });
    }
    this.#sense();
    if (this.shaft.drive !== "position") this.shaft.goal.position = this.shaft.angle;
    if (this.get("torque") === 1) this.#drive(seconds);
    else this.#yieldToHand(seconds);
  }

  #drive(seconds: number): void {
    const { shaft, family, mount } = this;
    const mode = this.get("mode");
    const speedUnit = family.speedUnit(this.get("options"));
    this.handAngle = null;
    shaft.effortShare = this.get("effortLimit") / family.fullEffort;
    if (mode === family.modeCodes.effort) {
      const { stallLoad, stallTorque } = family.modelOf(this.get("model"))!;
      shaft.drive = "effort";
      shaft.goal.effort = (mount.sign * this.#delayed("goalCurrent") * stallTorque!) / stallLoad!;
    } else if (mode === family.modeCodes.velocity) {
      shaft.drive = "velocity";
      shaft.goal.velocity = mount.sign * this.#delayed("goalVelocity") * speedUnit;
      shaft.goal.position += shaft.goal.velocity * seconds;
    } else {
      // Like the real ones, it never takes the short way across its seam.
      const ticksToGo = this.#withinLimits(this.#delayed("goalPosition")) - this.#reading();
      const speed = Math.abs(this.get("speedLimit")) * speedUnit || Infinity;
      const wanted = shaft.angle + mount.sign * ticksToGo * radiansPerTick;
      const play = this.backlashRadians / 2;
      this.#approach(clamp(shaft.goal.position, wanted - play, wanted + play), speed * seconds);
    }
  }

  #delayed(goal: keyof Registers): number {
    const goals = this.#goals;
    goals.push({ seconds: this.#ageSeconds, value: this.get(goal) });
    while (goals.length > 1 && goals[1].seconds <= this.#ageSeconds - this.delaySeconds) goals.shift();
    return goals[0].value;
  }

  #yieldToHand(seconds: number): void {
    this.#goals = [];
    this.shaft.effortShare = 1;
    if (this.handAngle === null) this.shaft.drive = null;
    else this.#approach(clamp(this.handAngle, ...this.shaft.stops), handSpeed * seconds);
  }

  #approach(angle: number, largestStep: number): void {
    const { goal } = this.shaft;
    this.shaft.drive = "position";
    goal.position += clamp(angle - goal.position, -largestStep, largestStep);
  }

  get #countsTurns(): boolean {
    const { multiTurn, modeCodes } = this.family;
    return multiTurn !== null && this.get("mode") !== modeCodes.position;
  }

  #withinLimits(goal: number): number {
    return this.#countsTurns ? goal : clamp(goal, this.get("minPosition"), this.get("maxPosition") || lastTick);
  }

  #encoderCount(): number {
    return this.mount.zeroCount + (this.mount.sign * (this.shaft.angle - this.offsetRadians)) / radiansPerTick;
  }

  #countTurnsAnew(): void {
    const count = Math.round(this.#encoderCount());
    this.#turnTicks = withinTurn(count) - count;
    this.#sense();
  }

  /** The present position, before it is rounded to a tick. */
  #reading(): number {
    const { offsetSign, multiTurn } = this.family;
    const offset = offsetSign * this.get("homingOffset");
    if (this.#countsTurns) return this.#encoderCount() + this.#turnTicks + offset;
    const isIgnored = multiTurn !== null && Math.abs(offset) > multiTurn.plainOffsetLimit;
    return withinTurn(this.#encoderCount() + (isIgnored ? 0 : offset) + 0.5) - 0.5;
  }

  #recentre(): void {
    const offset = withinTurn(Math.round(this.#encoderCount())) - middleTick;
    this.#store({ homingOffset: Math.max(offset, -largestOffset), torque: 0 });
  }

  #sense(): void {
    const { family, shaft, mount, volts, temperature } = this;
    const model = family.modelOf(this.get("model"));
    const present: Partial<Record<Trouble, boolean>> = {
      voltage: volts !== clamp(volts, ...(model?.volts ?? [0, Infinity])),
      heat: temperature > kinds[family.name].hottest,
    };
    // A Dynamixel keeps its errors until it restarts.
    let troubles = family.alertBit === null ? 0 : this.get("troubles");
    for (const trouble of ["voltage", "heat"] as const) if (present[trouble]) troubles |= family.troubleBits[trouble];
    const torque = present.heat ? 0 : this.get("torque");
    this.#store({
      position: Math.round(this.#reading()),
      velocity: clamp(Math.round((mount.sign * shaft.speed) / family.speedUnit(this.get("options"))), -32767, 32767),
      load: torque && Math.round(mount.sign * clamp(shaft.load, -1, 1) * (model?.stallLoad ?? 1000)),
      voltage: Math.round(volts / voltsPerUnit),
      temperature: Math.round(temperature),
      moving: Math.abs(shaft.speed) > stillSpeed ? 1 : 0,
      troubles,
      torque,
    });
  }

  #store(values: RegisterValues): void {
    for (const [name, value] of Object.entries(values)) {
      const register = this.family.registers[name as keyof Registers];
      if (register) encodeValue(register, value, this.#memory, register.address);
    }
  }
}
