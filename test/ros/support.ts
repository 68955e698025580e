import { once } from "node:events";
import { expect, onTestFinished, vi } from "vitest";
import { WebSocketServer } from "ws";
import { RosDriver } from "../../adapters/ros/driver.js";
import { parseSettings } from "../../adapters/ros/settings.js";
import { VirtualBridge } from "../../adapters/ros/virtual/bridge.js";
import { VirtualRosRobot } from "../../adapters/ros/virtual/robot.js";
import { createRobotState } from "../../src/core/driver.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { twoLink } from "../support/fake-robot.js";

export const forward = {
  kind: "forward",
  topic: "/forward_position_controller/commands",
  joints: ["shoulder", "elbow"],
};

const wheel = { mode: "velocity", position: "continuous", velocity: 12, acceleration: 30 };
export const rover = {
  name: "rover",
  rate: 50,
  joints: ["left", "right"].map((name) => ({ name, ...wheel })),
  commandTimeout: { seconds: 0.5, by: "diff_drive" },
  base: {
    drive: { kind: "wheels", left: "left", right: "right", wheelRadius: 0.05, wheelSeparation: 0.2 },
    linearVelocity: 0.5,
    linearAcceleration: 1,
    angularVelocity: 2,
    angularAcceleration: 8,
  },
};

/** A robot file whose waits are long enough for a loaded machine. */
export function rosRobot(url, driver = {}, robot = twoLink) {
  const patient = { startupSeconds: 60, rosapiSeconds: 60 };
  return { staleSeconds: 10, ...robot, driver: { type: "ros", url, commands: [forward], ...patient, ...driver } };
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 10 });
}

/** A scripted rosbridge that shares no code with the virtual one, and logs all that it is sent. */
export class MockBridge {
  received = [];
  /** From a topic to a function that gives its next messages. Each is asked every 10 ms. */
  streams = {};
  /** From a service to a function that gives its answer. Any other call fails. */
  services = {};
  isSilent = false;
  isDown = false;
  isFrozen = false;
  seconds = 100;
  #subscriptions = new Map();

  static async open(version = 2) {
    const bridge = new MockBridge(version);
    await once(bridge.server, "listening");
    bridge.url = `ws://127.0.0.1:${bridge.server.address().port}`;
    return bridge;
  }

  constructor(readonly version) {
    this.server = new WebSocketServer({
      host: "127.0.0.1",
      port: 0,
      autoPong: false,
      verifyClient: () => !this.isDown,
    });
    this.server.on("connection", (client) => {
      this.#subscriptions.set(client, new Set());
      client.on("error", () => {});
      client.on("ping", () => this.isSilent || client.pong());
      client.on("message", (data) => this.isSilent || this.#receive(client, JSON.parse(data)));
    });
    const timer = setInterval(() => {
      if (!this.isFrozen) this.seconds += 0.01;
      for (const [topic, next] of Object.entries(this.streams))
        for (const it of [next()].flat()) this.publish(topic, it);
    }, 10);
    onTestFinished(() => {
      clearInterval(timer);
      this.goDown();
      this.server.close();
    });
  }

  time(seconds = this.seconds) {
    const [whole, part] = [Math.floor(seconds), Math.floor((seconds % 1) * 1e9)];
    return this.version === 1 ? { secs: whole, nsecs: part } : { sec: whole, nanosec: part };
  }

  stamped(message, frame_id = "") {
    return { header: { stamp: this.time(), frame_id }, ...message };
  }

  joints(positions, more = {}) {
    const [name, position] = [Object.keys(positions), Object.values(positions)];
    return this.stamped({ name, position, velocity: [], effort: [], ...more });
  }

  odometry({ x = 0, heading = 0, linear = 0, angular = 0 } = {}) {
    const orientation = { x: 0, y: 0, z: Math.sin(heading / 2), w: Math.cos(heading / 2) };
    return this.stamped({
      pose: { pose: { position: { x, y: 0, z: 0 }, orientation } },
      twist: { twist: { linear: { x: linear, y: 0, z: 0 }, angular: { x: 0, y: 0, z: angular } } },
    });
  }

  /** A string is sent as it is, in place of the message's JSON. A Buffer is the whole frame. */
  publish(topic, message) {
    const text = `{"op":"publish","topic":"${topic}","msg":${typeof message === "string" ? message : JSON.stringify(message)}}`;
    const frame = Buffer.isBuffer(message) ? message : text;
    for (const [client, topics] of this.#subscriptions) if (topics.has(topic) && !this.isSilent) client.send(frame);
  }

  published(topic = forward.topic) {
    return this.received.filter((it) => it.op === "publish" && it.topic === topic).map(({ msg }) => msg);
  }

  count(op, topic) {
    return this.received.filter((it) => it.op === op && it.topic === topic).length;
  }

  goDown() {
    this.isDown = true;
    for (const client of this.server.clients) client.terminate();
  }

  #receive(client, request) {
    const { op, id, topic, service } = request;
    this.received.push(request);
    if (op === "subscribe") this.#subscriptions.get(client).add(topic);
    if (op === "unsubscribe") this.#subscriptions.get(client).delete(topic);
    if (op === "send_action_goal" && !this.holdsGoals) {
      client.send(JSON.stringify({ op: "action_result", id, values: {}, status: 4, result: true }));
    }
    if (op !== "call_service" || this.ignoresCalls) return;
    const values = this.services[service]?.(request.args);
    client.send(
      JSON.stringify({ op: "service_response", id, service, result: !!values, values: values ?? "no such service" }),
    );
  }
}

export async function twoLinkBridge(version = 2) {
  const bridge = await MockBridge.open(version);
  bridge.streams["/joint_states"] = () => bridge.joints({ shoulder: 0.1, elbow: 0.2 });
  return bridge;
}

/** Opens the driver, with what it takes to tick it by hand. */
export async function connectTo(bridge, settings = {}, robot = twoLink) {
  const reports = [];
  const driver = await RosDriver.open(parseSettings(loadRobot(rosRobot(bridge.url, settings, robot))), {
    report: (line) => reports.push(line),
  });
  onTestFinished(() => driver.close());
  let ticks = 0;
  const read = () => (driver.read(++ticks), driver.state);
  return {
    driver,
    reports,
    read,
    isFresh: (joint) => driver.state.stampSeconds[joint] === ticks,
    expectFault: (pattern) => eventually(() => expect(read().fault?.message).toMatch(pattern)),
    isReady: () => eventually(() => expect(read().fault).toBeNull()),
  };
}

/** A virtual ROS robot that obeys at once. Returns its robot file too. */
export async function serveIdeal(driver = {}, robot = twoLink, options = {}) {
  const bridge = await VirtualBridge.open(0, driver.version ?? 2);
  const file = rosRobot(bridge.url, driver, robot);
  const settings = parseSettings(loadRobot(file));
  const state = createRobotState(robot.joints.length, robot.base && { odometry: 3, odometry_velocity: 2 });
  const plant = {
    state,
    async advance(setpoints, seconds) {
      settings.limits.joints.forEach(({ mode }, at) => {
        state.velocity[at] = mode === "velocity" ? setpoints[at] : 0;
        state.position[at] = mode === "position" ? setpoints[at] : state.position[at] + state.velocity[at] * seconds;
      });
      if (settings.twist) state.signals.get("odometry_velocity").values.set(settings.twist.toTwist(...setpoints));
      return seconds;
    },
    async reset() {
      for (const values of [state.position, state.velocity, state.effort]) values.fill(0);
      for (const { values } of state.signals.values()) values.fill(0);
    },
    async close() {},
  };
  await plant.reset();
  const virtual = new VirtualRosRobot(settings, plant, bridge, options);
  onTestFinished(() => virtual.close());
  return { bridge, virtual, file, state, url: bridge.url };
}
