import { describe, expect, onTestFinished, test } from "vitest";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { packagePath } from "../../src/core/package.js";
import { Random } from "../../src/core/random.js";
import { createCollisionModel } from "../../src/robot/model/collision.js";
import { findPoint, Kinematics } from "../../src/robot/model/kinematics.js";
import { parseModel, readModel } from "../../src/robot/model/read.js";
import { clearanceTest } from "../../src/robot/tasks/poses.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { expectClose } from "../support/close.js";
import { twoLinkXml, write } from "./support.js";

const so101 = readModel(packagePath("configs/robots/so101.xml"));
const so101Limits = loadRobot(packagePath("configs/robots/so101.yaml")).limits;

function locate(model, name, position, joints = model.joints) {
  const kinematics = new Kinematics(model, joints);
  const site = findPoint(model, name);
  const point = new Float64Array(3);
  const jacobian = new Float64Array(3 * joints.length);
  kinematics.update(Float64Array.from(position));
  kinematics.place(site.body, Float64Array.from(site.position), 0, point, 0);
  kinematics.jacobian(site.body, point, jacobian);
  return { point, jacobian };
}

/** Every way of writing an orientation, two joints in one body, anchors, references, a frame and a side branch. */
const awkwardXml = `<mujoco>
  <compiler eulerseq="zYx"/>
  <default><geom size="0.01" contype="0"/><default class="bent"><joint pos="0.02 -0.03 0.01" ref="20"/></default></default>
  <worldbody>
    <body pos="0.1 0.2 0.3" euler="10 25 -40"><geom/><joint name="a" axis="1 2 3"/><joint name="b" type="slide" axis="0 1 1" ref="0.1"/>
      <body pos="0 0.4 0"><geom/><joint name="side"/></body>
      <body pos="0.2 0 0.1" axisangle="1 1 0 70" childclass="bent"><geom/><joint name="c" axis="0 1 0"/><joint name="d" axis="1 0 0"/>
        <frame pos="0 0.1 0" quat="2 1 0.5 -1">
          <body pos="0 0 0.2" xyaxes="0 1 1 -1 0.2 0"><geom/><joint name="e"/>
            <body pos="0.1 0 0" zaxis="1 -2 -0.5"><body pos="0 0.05 0" zaxis="0 0 -1"><body pos="0.1 0.1 0" xyaxes="-1 0 0 0 -1 0">
              <site name="tip" type="capsule" size="0.01" fromto="0 0.1 0 0.1 0.2 0.3"/>
            </body></body></body>
          </body>
        </frame>
      </body>
    </body>
  </worldbody>
  <sensor><framepos objtype="site" objname="tip"/><framelinvel objtype="site" objname="tip"/></sensor>
</mujoco>`;

describe("forward kinematics", () => {
  test("a point's place and velocity agree with MuJoCo's", async () => {
    const model = parseModel({ name: "awkward.xml", xml: awkwardXml });
    const physics = await openPhysics({ xml: awkwardXml }, { copies: 1 });
    onTestFinished(() => physics.close());
    const random = new Random(1);
    for (let pose = 0; pose < 20; pose++) {
      const [positions, velocities] = [0, 1].map(() => model.joints.map(() => random.uniform(-3, 3)));
      const { sensors } = await physics.reset([{ positions, velocities }]);
      const { point, jacobian } = locate(model, "tip", positions);
      const velocity = [0, 1, 2].map((axis) =>
        velocities.reduce((sum, speed, at) => sum + speed * jacobian[3 * at + axis], 0),
      );
      expectClose([...point, ...velocity], sensors, 1e-9);
    }
  });

  test("a chain of equalities between joints with references settles where MuJoCo settles it", async () => {
    const link = (name, ref) =>
      `<body pos="0.2 0 0"><geom size="0.05" contype="0"/><joint name="${name}" ref="${ref}" damping="0.1"/>`;
    const xml = `<mujoco><compiler angle="radian"/><option gravity="0 0 0" integrator="implicitfast"/>
      <worldbody>${link("a", 0.2)}${link("b", -0.3)}${link("c", 0.1)}<site name="tip" pos="0.2 0 0"/></body></body></body></worldbody>
      <equality><joint joint1="b" joint2="a" polycoef="0.1 2"/><joint joint1="c" joint2="b" polycoef="0 -0.5"/></equality>
      <actuator><position joint="a" kp="200" dampratio="1"/></actuator>
      <sensor><framepos objtype="site" objname="tip"/></sensor></mujoco>`;
    const physics = await openPhysics({ xml }, { copies: 1 });
    onTestFinished(() => physics.close());
    const { sensors } = await physics.step({ controls: Float64Array.of(0.6), substeps: 4000 });
    expectClose(locate(parseModel({ name: "m.xml", xml }), "tip", [0.6], [{ name: "a" }]).point, sensors, 1e-5);
  });

  // Computed by MuJoCo from TheRobotStudio's so101_new_calib.xml.
  test.for([
    [
      [0.53, -0.8, -1.55, -1.6, 1.8, 1.58],
      [-0.17062, 0.11356, 0.19116],
    ],
    [
      [0.41, 0.8, 0.15, 1.44, 1.81, -0.17],
      [0.12574, -0.04638, -0.04173],
    ],
    [
      [1.37, -1.63, 0.78, -1.08, 2.08, 0.86],
      [0.02026, 0.05536, 0.39043],
    ],
    [
      [-0.77, -0.27, -1.59, -1.25, 1.0, 1.07],
      [-0.08219, -0.12673, 0.36981],
    ],
    [
      [0.72, -0.39, -1.23, 0.73, 0.19, 0.42],
      [0.11899, -0.07231, 0.48467],
    ],
  ])("the SO-101's tip is within 0.02 mm of the maker's model at %j", ([position, expected]) => {
    expectClose(locate(so101, "gripperframe", position).point, expected, 2e-5);
  });

  test("a URDF turns by roll, pitch and yaw about fixed axes, and a mimic joint follows its leader", () => {
    const urdf = `<robot name="r"><link name="a"/><link name="b"/><link name="c"/><link name="tip"/>
      <joint name="j" type="continuous"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>
        <origin xyz="0 0 1" rpy="1.5707963267948966 0 1.5707963267948966"/></joint>
      <joint name="k" type="prismatic"><parent link="b"/><child link="c"/><limit upper="9"/><mimic joint="j" multiplier="2" offset="0.5"/></joint>
      <joint name="end" type="fixed"><parent link="c"/><child link="tip"/><origin xyz="0 0 0.25"/></joint></robot>`;
    // The joint's x, y and z are the world's y, z and x. The slide is out by 2 × 0.3 + 0.5.
    const { point } = locate(readModel(write({ "r.urdf": urdf })), "tip", [0.3], [{ name: "j" }]);
    expectClose(point, [0.25, 1.1 * Math.cos(0.3), 1 + 1.1 * Math.sin(0.3)], 1e-12);
  });
});

describe("capsules", () => {
  function gapsAt(collisions, position) {
    const gaps = new Float64Array(collisions.pairs.length);
    collisions.measureGaps(Float64Array.from(position), gaps);
    return Object.fromEntries(collisions.pairs.map((pair, at) => [pair, gaps[at]]));
  }
  const randomPose = (random) => so101Limits.joints.map(({ position: [low, high] }) => random.uniform(low, high));

  test("the gap to the table is a capsule's lowest point, and neighbouring links are not a pair", () => {
    const joints = ["shoulder", "elbow"].map((name) => ({ name, position: [-2, 2] }));
    const collisions = createCollisionModel(parseModel({ name: "arm.xml", xml: twoLinkXml }), { joints, table: 0.1 });
    expect(gapsAt(collisions, [Math.PI / 6, Math.PI / 3])).toEqual({
      "upper and table": expect.closeTo(0.4 - 0.15 - 0.02, 9),
      "fore and table": expect.closeTo(0.4 - 0.15 - 0.2 - 0.01, 9),
    });
    expectClose(collisions.reach, [0.5, 0.2], 1e-12);
  });

  test("a mesh's capsule is where MuJoCo puts the mesh, after its refpos, refquat and scale", async () => {
    const corners = [0, 0.2].flatMap((x) => [-0.01, 0.01].flatMap((y) => [-0.01, 0.01].flatMap((z) => [x, y, z])));
    const xml = `<mujoco><asset><mesh name="bar" vertex="${corners.join(" ")}" refpos="0.3 0.1 0" refquat="1 0 0 1" scale="1 2 1"/></asset>
      <worldbody><body><joint/><geom name="bar" type="mesh" mesh="bar"/></body></worldbody>
      <sensor><framepos objtype="geom" objname="bar"/></sensor></mujoco>`;
    const physics = await openPhysics({ xml }, { copies: 1 });
    onTestFinished(() => physics.close());
    const [{ from, to }] = parseModel({ name: "m.xml", xml }).capsules;
    expectClose(
      from.map((value, axis) => (value + to[axis]) / 2),
      (await physics.reset([{}])).sensors,
      1e-6,
    );
  });

  test("a link that is drawn through the table is guarded once a home pose shows it clear", () => {
    const joints = ["shoulder", "elbow"].map((name) => ({ name, position: [-2, 2] }));
    const model = parseModel({ name: "arm.xml", xml: twoLinkXml.replace("0 0 0 0.2 0 0", "0 0 0 0 0 -0.6") });
    expect(createCollisionModel(model, { joints })).toMatchObject({
      pairs: ["upper and table"],
      unguarded: ["fore and table"],
    });
    expect(createCollisionModel(model, { joints, home: { elbow: -1.5 } })).toMatchObject({
      pairs: ["upper and table", "fore and table"],
      unguarded: [],
    });
  });

  test("a link that only just clears the table at home is not guarded, so that the robot can still go there", () => {
    const joints = ["shoulder", "elbow"].map((name) => ({ name, position: [-2, 2] }));
    const model = parseModel({ name: "arm.xml", xml: twoLinkXml.replace("0 0 0 0.2 0 0", "0 0 0 0 0 -0.6") });
    const home = { elbow: -1.5 };
    const table = gapsAt(createCollisionModel(model, { joints, home }), [0, -1.5])["fore and table"] - 0.003;
    expect(createCollisionModel(model, { joints, home, table }).unguarded).toContain("fore and table");
  });

  test("a task can start at a home that is the only proof of a link's being clear, by 12 mm", () => {
    const limits = { position: [-2, 2], velocity: 1, acceleration: 8 };
    const joints = ["shoulder", "elbow"].map((name) => ({ name, ...limits }));
    const model = parseModel({ name: "arm.xml", xml: twoLinkXml.replace("0 0 0 0.2 0 0", "0 0 0 0 0 -0.6") });
    const home = { shoulder: 0, elbow: -1.5 };
    const table = gapsAt(createCollisionModel(model, { joints, home }), [0, -1.5])["fore and table"] - 0.012;
    const robot = loadRobot({ name: "arm", rate: 50, joints, home, table }).limits;
    expect(createCollisionModel(model, robot).pairs).toContain("fore and table");
    const isClear = clearanceTest({ model, robot });
    expect([-1.5, -1.48].map((elbow) => isClear(Float64Array.of(0, elbow)))).toEqual([true, false]);
  });

  test("the gap between two links is the least distance between their points, up to 10 cm", () => {
    const collisions = createCollisionModel(so101, so101Limits);
    const random = new Random(2);
    const pointsAlong = (name, position) =>
      so101.capsules
        .filter(({ body }) => so101.bodies[body].name === name)
        .flatMap(({ body, from, to, radius }) => {
          const kinematics = new Kinematics(so101, so101.joints);
          kinematics.update(Float64Array.from(position));
          return Array.from({ length: 61 }, (_, step) => {
            const point = new Float64Array(3);
            kinematics.place(
              body,
              Float64Array.from(from, (start, axis) => start + (step / 60) * (to[axis] - start)),
              0,
              point,
              0,
            );
            return { point, radius };
          });
        });
    const between = ({ point: a, radius }, { point: b, radius: other }) =>
      Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) - radius - other;
    expect(collisions.pairs).toEqual(
      expect.arrayContaining(["gripper and base", "jaw and shoulder", "wrist and table"]),
    );
    for (let pose = 0; pose < 8; pose++) {
      const position = randomPose(random);
      for (const [pair, gap] of Object.entries(gapsAt(collisions, position)).filter(
        ([name]) => !name.endsWith("table"),
      )) {
        const [first, second] = pair.split(" and ").map((name) => pointsAlong(name, position));
        expect(Math.min(0.1, ...first.flatMap((a) => second.map((b) => between(a, b)))) - gap, pair).toBeCloseTo(0, 3);
      }
    }
  });

  test("no gap changes faster than the joints' reach allows", () => {
    const collisions = createCollisionModel(so101, so101Limits);
    const random = new Random(3);
    for (let trial = 0; trial < 300; trial++) {
      const position = randomPose(random);
      const joint = random.below(6);
      const [before, after] = [0, 0.01].map((step) => gapsAt(collisions, position.with(joint, position[joint] + step)));
      const change = Math.max(...collisions.pairs.map((pair) => Math.abs(after[pair] - before[pair])));
      expect(change).toBeLessThanOrEqual(0.01 * collisions.reach[joint] + 1e-12);
    }
  });

  test("the SO-101 is clear at home and when parked, and not with its gripper in the table or its own base", () => {
    const collisions = createCollisionModel(so101, so101Limits);
    const touching = (pose) =>
      Object.entries(gapsAt(collisions, pose))
        .filter(([, gap]) => gap < 0)
        .map(([pair]) => pair);
    for (const pose of [so101Limits.home, so101Limits.park]) expect(touching([...Object.values(pose), 0])).toEqual([]);
    expect(touching([0.41, 0.8, 0.15, 1.44, 1.81, 0])).toContain("gripper and table");
    expect(touching([0, -0.41, 1.64, 1.59, 0, 0])).toContain("gripper and base");
  });
});
