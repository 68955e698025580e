import type { Connect } from "../../adapters/serial/link.js";
import { openLink } from "../../adapters/serial/port.js";
import { ServoBus } from "../../adapters/serial/servos/bus.js";
import { describeDiscovery, discoverServos } from "../../adapters/serial/servos/discover.js";
import { readdress } from "../../adapters/serial/servos/eeprom.js";
import { takeInventory } from "../../adapters/serial/servos/inventory.js";
import { families } from "../../adapters/serial/servos/settings.js";
import { InputError, ReinsError } from "../core/errors.js";
import type { Reporter } from "../core/reporter.js";
import { releaseWithLeave } from "./by-hand.js";

export interface ReaddressOptions {
  readonly port: string;
  /** The servo's present id. Needed only if several are connected. */
  readonly id?: number | undefined;
  readonly newId?: number | undefined;
  readonly newBaud?: number | undefined;
  readonly report?: Reporter | undefined;
  /** In place of opening the serial port. */
  readonly connect?: Connect | undefined;
}

export interface ServoAddress {
  readonly type: string;
  readonly id: number;
  readonly baud: number;
}

/** Finds a servo at whatever id and baud rate it has, and gives it new ones. */
export async function readdressServo(options: ReaddressOptions): Promise<ServoAddress> {
  const { port, report, connect = openLink } = options;
  const link = await connect(port, families.feetech.factoryBaud);
  try {
    report?.(`Looking for servos on ${port}.`);
    const found = await discoverServos(link, Object.values(families));
    const all = found.flatMap(({ family, baud, ids }) => ids.map((id) => ({ family, baud, id })));
    const chosen = all.filter(({ id }) => id === (options.id ?? id));
    if (all.length === 0) throw new ReinsError(`No servo answers on ${port}. Check its cable and its power supply.`);
    if (chosen.length !== 1) {
      throw new InputError(
        `Found ${found.map(describeDiscovery).join("; ")}. Connect one servo only, or name one with --id.`,
      );
    }

    const [{ family, baud, id }] = chosen;
    const { newId = id, newBaud = baud } = options;
    if (!Number.isInteger(newId) || newId < 0 || newId > family.highestId) {
      throw new InputError(`A ${family.name} id goes from 0 to ${family.highestId}, not ${newId}.`);
    }
    if (!family.baudCodes.has(newBaud)) {
      throw new InputError(
        `A ${family.name} servo takes ${[...family.baudCodes.keys()].join(", ")} baud, not ${newBaud}.`,
      );
    }
    if (newId !== id && all.some((other) => other.id === newId)) throw new InputError(`Another servo has id ${newId}.`);

    await link.setBaud(baud);
    const bus = new ServoBus(link, family);
    await takeInventory(bus, [id]);
    await releaseWithLeave(bus, [id]);
    await readdress(bus, id, newId, newBaud);
    return { type: family.name, id: newId, baud: newBaud };
  } finally {
    await link.close();
  }
}
