// Models as makers publish them, simulated with no editing.
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { Config } from "../../src/config/config.js";
import { readModelFile } from "../../src/robot/model/read.js";
import { Rig } from "../../src/robot/simulation/rig.js";
import { initRobot } from "../../src/workflows/init.js";
import { resolveRobotSource } from "../../src/workflows/robot-environment.js";
import { startSimulation } from "../../src/workflows/simulate.js";
import { openSimulation, write } from "./support.js";

const corners = [-0.2, 0.2].flatMap((x) => [-0.1, 0.1].map((y) => [x, y]));

/** Four straight legs of 30 cm, drawn a metre up. Its keyframe splays them by 0.3 rad, with the feet at z = 0. */
const quadruped = (scenery = "") => `<mujoco><compiler angle="radian"/>
  <worldbody>${scenery}<body name="trunk" pos="0 0 1"><freejoint/><geom type="box" size="0.2 0.08 0.03"/>
    ${corners
      .map(
        (
          [x, y],
          at,
        ) => `<body name="leg${at}" pos="${x} ${y} 0"><joint name="hip${at}" axis="0 1 0" range="-1 1" armature="0.01"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.02"/></body>`,
      )
      .join("")}
  </body></worldbody>
  <keyframe><key name="home" qpos="0 0 ${0.3 * Math.cos(0.3) + 0.02} 1 0 0 0 0.3 0.3 -0.3 -0.3"/></keyframe>
</mujoco>`;

async function openRig(files, names) {
  const joints = names.map((name) => ({ name, mode: "position", unit: "rad", position: [-1, 1], velocity: 1 }));
  const rig = await Rig.open({ rate: 50, joints }, readModelFile(write(files)), (scene) =>
    openPhysics(scene, { copies: 1 }),
  );
  onTestFinished(() => rig.physics.close());
  return rig;
}

async function settle(rig, from, goal) {
  await rig.physics.reset([rig.start(from)]);
  rig.command(0, goal);
  return rig.step(500);
}

test.for(["", '<geom type="plane" size="0 0 1"/>'])(
  "a legged robot starts with its feet on the floor, and stays there: %j",
  async (scenery) => {
    const rig = await openRig({ "dog.xml": quadruped(scenery) }, ["hip0", "hip1", "hip2", "hip3"]);
    const straight = [0, 0, 0, 0];
    expect(rig.start(straight).positions[2]).toBeCloseTo(0.32, 9);
    expect((await settle(rig, straight, straight)).positions[2]).toBeCloseTo(0.32, 2);
  },
);

test("the first experiment of a legged robot is to stand, which holding its pose does", async () => {
  const model = write({ "dog.xml": quadruped() });
  const { experiment } = await initRobot([model], { out: dirname(model) });
  const { environment, hold } = await openSimulation(resolveRobotSource(Config.fromFile(experiment)).source);
  await environment.reset([1]);
  await hold([0, 0, 0, 0], 50);
  expect([environment.task.name, environment.episodes[0].succeeded]).toEqual(["stand", true]);
});

test("a robot whose joints have no servo ids is served over ROS", async () => {
  const joints = [{ name: "a", position: [-1, 1], velocity: 1, acceleration: 10 }];
  const simulation = await startSimulation({ robot: { name: "r", rate: 50, joints }, port: 0 });
  onTestFinished(() => simulation.close());
  expect(simulation.driver.type).toBe("ros");
});

const link = (name) =>
  `<link name="${name}"><collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision></link>`;
const joint = (
  name,
  type,
  parent,
  child,
  z,
) => `<joint name="${name}" type="${type}"><parent link="${parent}"/><child link="${child}"/>
  <origin xyz="0 0 ${z}"/><axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="1"/></joint>`;
const turret = `${link("base")}${link("top")}${joint("pan", "revolute", "base", "top", 0.1)}`;

test("a URDF's first link turns freely where it overlaps the base", async () => {
  const rig = await openRig({ "r.urdf": `<robot name="r">${turret}</robot>` }, ["pan"]);
  expect((await settle(rig, [0], [0.8])).positions[0]).toBeCloseTo(0.8, 3);
});

test("a URDF's floating joint gives a base that rests on the floor", async () => {
  const urdf = `<robot name="r"><link name="world"/>${joint("free", "floating", "world", "base", 0)}${turret}</robot>`;
  const rig = await openRig({ "r.urdf": urdf }, ["pan"]);
  expect((await settle(rig, [0], [0])).positions[2]).toBeCloseTo(0.1, 2);
});

test("a stiff servo on a light wrist takes the effort that its motion needs, and does not chatter", async () => {
  const xml = `<mujoco><worldbody><body><joint name="a" armature="0.1" damping="1"/><geom size="0.02"/></body></worldbody>
    <actuator><position joint="a" kp="2000" kv="200" forcerange="-12 12"/></actuator></mujoco>`;
  const rig = await openRig({ "m.xml": xml }, ["a"]);
  const state = rig.createState();
  const efforts = [];
  for (let tick = 1; tick <= 50; tick++) {
    rig.command(0, [0.015 * tick]);
    rig.read(await rig.step(), 0, state, 0);
    efforts.push(Math.abs(state.effort[0]));
  }
  // The joint's damping takes 0.75 N m at this speed.
  expect(Math.max(...efforts.slice(30))).toBeLessThan(2);
});

test("what MuJoCo refuses is shown at its line of the user's own file, with its element", async () => {
  const files = {
    "m.xml": '<mujoco><worldbody><include file="arm.xml"/></worldbody></mujoco>',
    "arm.xml": '<mujoco><!--\n\n--><body><joint name="a"/>\n<geom size="0.1" sheen="1"/></body></mujoco>',
  };
  await expect(openRig(files, ["a"])).rejects.toThrow(/arm\.xml:4: .*in <geom size="0.1" sheen="1"/s);
});
