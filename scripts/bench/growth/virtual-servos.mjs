// Virtual servos and a person who calibrates them, in a time that jumps.
import { IdealMechanism, Shaft } from "../../../dist/adapters/serial/virtual/mechanism.js";
import { VirtualRobot } from "../../../dist/adapters/serial/virtual/robot.js";
import { loadRobot } from "../../../dist/src/workflows/drivers.js";
import { servoSettingsOf } from "../../../dist/src/workflows/servo-settings.js";

const stepSeconds = 0.004;

/** Options for `calibrate`. The person takes 15 s to reach each end of the travel. */
export function handCalibration(count) {
  const limits = { position: [-1, 1], velocity: 2, acceleration: 15 };
  const joints = Array.from({ length: count }, (_, at) => ({ name: `joint${at}`, id: at + 1, ...limits }));
  const robot = { name: "servos", rate: 10, driver: { type: "feetech", port: "virtual" }, joints };
  const settings = servoSettingsOf(loadRobot(robot));
  const virtual = new VirtualRobot(settings.family, settings.joints, new IdealMechanism(joints.map(() => new Shaft())));
  const { bus } = virtual;
  let [seconds, steppedSeconds, waiting] = [0, 0, null];
  const link = {
    name: "virtual",
    baud: settings.baud,
    lost: null,
    nowSeconds: () => seconds,
    send: (bytes) => bus.receive(bytes, seconds, settings.baud),
    take: () => bus.transmit(seconds),
    async wait(deadlineSeconds) {
      seconds = Math.max(seconds, Math.min(deadlineSeconds, bus.nextSeconds));
      for (; steppedSeconds + stepSeconds <= seconds; steppedSeconds += stepSeconds) void virtual.advance(stepSeconds);
      if (seconds >= waiting?.until) waiting.resolve();
    },
    sleep() {},
    dropUnsent() {},
    async close() {},
  };
  async function ask(instruction) {
    for (const end of instruction.includes("both ends") ? [-1.2, 1.2] : []) {
      for (const servo of bus.servos) servo.handAngle = end;
      await new Promise((resolve) => (waiting = { until: seconds + 15, resolve }));
    }
  }
  return { robot, ask, connect: async () => link };
}
