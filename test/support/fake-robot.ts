import { createRobotState } from "../../src/core/driver.js";

/** A clock that jumps to each deadline, so that minutes pass in milliseconds. Add to `seconds` to make time pass. */
export class FakeClock {
  seconds = 1000;

  now() {
    return this.seconds;
  }

  wakeAt(seconds, wake) {
    setImmediate(() => {
      this.seconds = Math.max(this.seconds, seconds);
      wake();
    });
  }
}

export const twoLink = {
  name: "two-link",
  rate: 50,
  joints: [
    { name: "shoulder", position: [-1.5, 1.5], velocity: 1, acceleration: 8 },
    { name: "elbow", position: [-1, 1.2], velocity: 2, acceleration: 8 },
  ],
};

/** A physical robot that obeys at once, and logs all that it is sent. `onRead` is called with the count of reads. */
export class FakeDriver {
  spec = { type: "fake", physical: true, measures: ["position", "velocity"], commandTimeoutSeconds: null };
  /** "enable", "release" and "close", in order. */
  calls = [];
  readTimes = [];
  writes = [];
  silent = false;
  blocked = false;
  onRead: (count: number) => unknown = () => {};

  constructor(pose = [0, 0], signalSizes = {}) {
    this.state = createRobotState(pose.length, signalSizes);
    this.state.position.set(pose);
    this.state.velocity.fill(0);
  }

  read(nowSeconds) {
    this.readTimes.push(nowSeconds);
    if (!this.silent) this.state.stampSeconds.fill(nowSeconds);
    return this.onRead(this.readTimes.length);
  }

  async enable(command) {
    this.calls.push("enable");
    this.write(command);
  }

  write({ values, velocities }) {
    this.writes.push(Array.from(values));
    if (this.blocked) return;
    this.state.position.set(values);
    this.state.velocity.set(velocities);
  }

  async release() {
    this.calls.push("release");
  }

  async close() {
    this.calls.push("close");
  }

  /** Calls each function on the read that it is keyed by. */
  script(events) {
    this.onRead = (count) => void events[count]?.();
  }

  /** One joint's commanded speed from each write to the next. */
  speeds(joint, rate = 50) {
    return this.writes.slice(1).map((values, at) => (values[joint] - this.writes[at][joint]) * rate);
  }
}
