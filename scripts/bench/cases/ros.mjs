// 500 Hz with 12 joints over rosbridge on loopback. Ours is the whole loop, gate included, and theirs has only a clamp.
import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Session } from "../../../dist/src/robot/loop/session.js";
import { connect } from "../../../dist/src/workflows/connect.js";
import { loadRobot } from "../../../dist/src/workflows/drivers.js";
import { pythonWith } from "../../python-tools.mjs";
import { inTurns } from "../harness.mjs";
import { jointCount, refuseFault } from "../twelve-joints.mjs";

const rate = 500;
const seconds = 6;
/** The compiler takes this long to settle, and meanwhile doubles the cost. Missed deadlines count from the start. */
const warmUpTicks = 5000;
const topic = "/forward_position_controller/commands";
const joints = Array.from({ length: jointCount }, (_, at) => `joint${at}`);

async function runOurs(url) {
  const robot = loadRobot({
    name: "twelve",
    rate,
    joints: joints.map((name) => ({ name, position: [-1.5, 1.5], velocity: 2, acceleration: 15 })),
    driver: { type: "ros", url, commands: [{ kind: "forward", topic, joints }] },
  });
  const wanted = new Float64Array(jointCount);
  let ticks = 0;
  let start;
  const controller = {
    want(_state, nowSeconds) {
      if (++ticks === warmUpTicks) start = process.cpuUsage();
      return wanted.fill(0.5 * Math.sin(nowSeconds));
    },
  };
  const parts = await connect(robot, { arm: true });
  const durationSeconds = warmUpTicks / rate + seconds;
  const result = await new Session({ ...parts, robot: robot.limits, controller, durationSeconds }).finished;
  const { user, system } = process.cpuUsage(start);
  refuseFault(result);
  return { ...result, microsecondsPerTick: (user + system) / (ticks - warmUpTicks) };
}

async function runTheirs(python, url) {
  const script = fileURLToPath(new URL("../peers/roslibpy_loop.py", import.meta.url));
  const settings = { port: Number(new URL(url).port), rate, seconds, topic, joints };
  const { stdout } = await promisify(execFile)(python, [script, JSON.stringify(settings)]);
  const { cpuSeconds, ticks } = JSON.parse(stdout);
  return (1e6 * cpuSeconds) / ticks;
}

export default async function ros() {
  const python = await pythonWith("roslibpy");
  const bridge = fork(new URL("../echo-bridge.mjs", import.meta.url), [JSON.stringify({ joints, topic })]);
  try {
    const [url] = await once(bridge, "message");
    let [ticks, missedDeadlines] = [0, 0];
    const measureOurs = async () => {
      const result = await runOurs(url);
      ticks += result.ticks;
      missedDeadlines += result.missedDeadlines;
      return result.microsecondsPerTick;
    };
    const [ours, theirs] = await inTurns([measureOurs, () => runTheirs(python, url)], 3);
    const missedPercent = (100 * missedDeadlines) / (ticks + missedDeadlines);
    return [
      {
        name: "ROS at 500 Hz, 12 joints: CPU time a tick, once warm",
        unit: "µs",
        ours,
        peer: "roslibpy",
        theirs,
        atMost: 0.5,
      },
      {
        name: "ROS at 500 Hz: missed deadlines",
        unit: "%",
        ours: missedPercent,
        peer: "the budget",
        theirs: 0.1,
        atMost: 1,
      },
    ];
  } finally {
    bridge.disconnect();
  }
}
