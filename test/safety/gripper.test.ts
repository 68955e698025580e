import { describe, expect, test } from "vitest";
import { Engaged } from "../../src/safety/verdict.js";
import { Rig, servo } from "../support/gate-rig.js";

describe.each([
  { closes: "high", shut: 1 },
  { closes: "low", shut: -1 },
])("a gripper that closes toward $closes", ({ closes, shut }) => {
  const gripper = servo({ name: "jaw", position: [-1, 1], gripper: { closes, squeeze: 0.05, effortShare: 0.5 } });
  /** The jaw's goal, counted toward shut. */
  const goal = (rig) => rig.value * shut;

  function placeObject(rig, at, noise = () => 0) {
    rig.tamper = ({ position, load }) => {
      load[0] = position[0] * shut > at ? 1 : 0;
      position[0] = Math.min(position[0] * shut, at) * shut + noise();
    };
  }

  function gripping() {
    const rig = new Rig([gripper, servo()]);
    placeObject(rig, 0.4);
    rig.run([shut, 0], 80);
    return rig;
  }

  test("is grasping when blocked, and holds its goal a bounded distance past its jaws", () => {
    const rig = gripping();
    let tick = 0;
    placeObject(rig, 0.4, () => (tick++ % 2 ? 0.02 : -0.02));
    for (const value of rig.run([shut, 0], 30)) expect(value * shut).toBeCloseTo(0.45, 12);
    expect([rig.gate.status, rig.gate.engaged[0]]).toEqual(["armed", Engaged.grip]);
  });

  test("closes at full speed while free, though its jaws trail and sag", () => {
    const rig = new Rig([gripper], { start: [-shut] });
    rig.tamper = ({ position }) => (position[0] -= 0.11 * shut);
    expect(rig.ticksUntil(() => rig.value === shut, [shut])).toBe(Math.ceil((2 + 1 / 8) * 50));
  });

  test("can squeeze more gently than its bound", () => {
    const rig = gripping();
    rig.run([0.43 * shut, 0], 10);
    expect([goal(rig), rig.gate.engaged[0]]).toEqual([0.43, 0]);
    rig.run([shut, 0], 10);
    expect(goal(rig)).toBeCloseTo(0.45, 12);
  });

  test("keeps its grip through a stop, another joint's block, and re-arming", () => {
    const rig = gripping();
    const holdObject = rig.tamper;
    rig.tamper = (state) => {
      holdObject(state);
      state.position[1] = 0;
    };
    rig.run([shut, 1], 60);
    expect(rig.gate.fault).toMatchObject({ rule: "following error", joint: "elbow" });
    expect(rig.arm().kind).toBe("armed");
    for (const value of rig.run([shut, 0], 10)) expect(value * shut).toBeCloseTo(0.45, 12);
  });

  test("backs off to its bound if stopped as it meets the object", () => {
    const rig = new Rig([gripper]);
    placeObject(rig, 0.4);
    rig.ticksUntil(() => goal(rig) > 0.55, [shut]);
    rig.gate.stop("SIGINT");
    rig.run("idle", 50);
    expect(goal(rig)).toBeCloseTo(0.45, 12);
  });

  test.each([
    ["was released", 0.4, (rig) => rig.gate.disarm()],
    ["has been pulled open", 0.27, (rig) => rig.gate.stop("SIGINT")],
    ["has been pushed shut", 0.5, (rig) => rig.gate.stop("SIGINT")],
  ])("arms from its measured position if it %s", (_, at, end) => {
    const rig = gripping();
    end(rig);
    rig.state.position[0] = at * shut;
    rig.arm();
    expect(goal(rig)).toBe(at);
    rig.tamper = ({ position }) => (position[0] = at * shut);
    rig.run([0.47 * shut, 0], 8);
    expect(rig.gate.engagedCounts().grip).toBe(gripping().gate.engagedCounts().grip);
  });

  test("closes the rest of the way once the object is gone", () => {
    const rig = gripping();
    rig.tamper = ({ load }) => load.fill(0);
    rig.run([shut, 0], 40);
    expect(goal(rig)).toBe(1);
  });

  test("forgets an object once it has opened", () => {
    const rig = gripping();
    rig.tamper = ({ position }) => (position[0] -= 0.06 * shut);
    rig.run([0, 0], 30);
    rig.run([shut, 0], 60);
    expect(goal(rig)).toBe(1);
  });

  test("is faulty when blocked or overloaded while opening", () => {
    const blocked = new Rig([gripper]);
    blocked.confine(0, 0, 0);
    blocked.run([-shut], 60);
    expect([blocked.gate.fault.rule, blocked.value]).toEqual(["following error", 0]);

    const overloaded = new Rig([gripper], { start: [0.9 * shut] });
    overloaded.tamper = ({ load }) => load.fill(1);
    overloaded.ticksUntilStopped([-shut], 25);
    expect(overloaded.gate.fault.rule).toBe("overload");
  });

  test("still stops on heat while grasping", () => {
    const rig = gripping();
    rig.state.temperature[0] = 66;
    rig.ticksUntilStopped([shut, 0]);
    expect(rig.gate.fault.rule).toBe("heat");
  });
});
