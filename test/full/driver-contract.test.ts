import { loadRobot, openDriver } from "../../src/workflows/drivers.js";
import { driverContract } from "../support/driver-contract.js";
import { FakeClock, twoLink } from "../support/fake-robot.js";

const simulated = {
  ...twoLink,
  driver: { type: "mujoco" },
  home: { shoulder: 0.4 },
  joints: [
    ...twoLink.joints,
    { name: "lift", unit: "m", position: [0.1, 0.3], velocity: 0.1, acceleration: 1 },
    { name: "wheel", mode: "velocity", position: "continuous", velocity: 8, acceleration: 20 },
  ],
};

// To try a real robot instead, set REINS_CONTRACT_ROBOT to its robot file. It will move.
const file = process.env.REINS_CONTRACT_ROBOT;

driverContract(file ?? "The simulated driver", async () => {
  const robot = loadRobot(file ?? simulated);
  return { driver: await openDriver(robot), limits: robot.limits, clock: file ? undefined : new FakeClock() };
});
