import { lookup } from "node:dns/promises";
import { networkInterfaces } from "node:os";
import type { DriverOptions, DriverSetup } from "../../src/config/driver-setup.js";
import { type Claim, claim } from "../../src/core/claim.js";
import { ReinsError } from "../../src/core/errors.js";
import { RosDriver } from "./driver.js";
import { parseSettings, type RosSettings } from "./settings.js";

/** The same text however the bridge's host is spelt. */
async function bridgeOf(url: string): Promise<string> {
  const { hostname, port, protocol } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, "");
  // The connection explains a name that is not found.
  const found = await lookup(host, { all: true }).catch(() => [{ address: host }]);
  const [address] = found.map((entry) => entry.address).toSorted();
  const own = Object.values(networkInterfaces()).flatMap((entries = []) => entries.map((entry) => entry.address));
  const isLocal = address.startsWith("127.") || ["0.0.0.0", "::", ...own].includes(address);
  return `${isLocal ? "localhost" : address}:${port || protocol}`;
}

/** Opens a driver unless another on this machine has any of its command topics. ROS itself would mix their commands. */
export async function openExclusively(settings: RosSettings, options: DriverOptions): Promise<RosDriver> {
  const bridge = await bridgeOf(settings.url);
  const claims: Claim[] = [];
  const giveUp = async (): Promise<void> => {
    for (const held of claims.splice(0)) await held.close();
  };
  try {
    for (const topic of settings.commands.map((command) => command.topic).toSorted()) {
      const held = await claim(`ros ${bridge} ${topic}`);
      if (!held) throw new ReinsError(`Another Reins process commands ${topic} at ${settings.url}. End it first.`);
      claims.push(held);
    }
    const driver = await RosDriver.open(settings, options);
    const close = driver.close.bind(driver);
    driver.close = () => close().finally(giveUp);
    return driver;
  } catch (error) {
    await giveUp();
    throw error;
  }
}

export async function openExclusiveRosDriver(setup: DriverSetup, options: DriverOptions = {}): Promise<RosDriver> {
  return openExclusively(parseSettings(setup), options);
}

/** Zeroes speeds and efforts, or throws if the controllers cannot be reached. */
export async function releaseRos(setup: DriverSetup, options: DriverOptions): Promise<void> {
  const driver = await openExclusiveRosDriver(setup, options);
  const problem = driver.linkProblem;
  await driver.release().finally(() => driver.close());
  if (problem !== null) throw new ReinsError(`The robot was not released: ${problem}`);
}
