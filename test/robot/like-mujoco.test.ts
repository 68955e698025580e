// What Reins makes of a model, against what MuJoCo makes of the same file.
import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openPhysics } from "../../adapters/mujoco/index.js";
import { adapterVenv, pythonIn } from "../../adapters/mujoco/venv.js";
import { parseModel, readModel, readModelFile } from "../../src/robot/model/read.js";
import { Rig } from "../../src/robot/simulation/rig.js";
import { createScene, payloadBody } from "../../src/robot/simulation/scene.js";
import { expectClose } from "../support/close.js";
import { write } from "./support.js";

const hinge = (name, more = "") =>
  `<body><joint name="${name}" damping="1" armature="0.01" ${more}/><geom size="0.02" contype="0"/></body>`;
const limitsOf = (names) => ({
  rate: 50,
  joints: names.map((name) => ({ name, mode: "position", unit: "rad", position: [-1, 1], velocity: 1 })),
});

test("a command means to each kind of actuator what it means in MuJoCo, within the same range", async () => {
  const xml = `<mujoco><option actuatorgroupdisable="1" integrator="implicitfast"/>
    <default>
      <default class="narrow"><joint range="-30 90"/></default>
      <default class="servo"><position kp="30" inheritrange="0.8"/></default>
      <default class="strong"><motor gear="2"/></default>
    </default>
    <worldbody><frame class="narrow">${["a", "b", "c", "d", "e"].map((name) => hinge(name)).join("")}</frame></worldbody>
    <actuator>
      <position class="servo" joint="a" gear="2"/>
      <general class="servo" joint="b" gainprm="60"/>
      <position jointinparent="c" kp="30" ctrlrange="-0.4 0.9"/>
      <motor joint="d" group="1"/><position joint="d" kp="30"/>
      <general class="strong" joint="e" gainprm="5"/>
    </actuator></mujoco>`;
  const { joints } = readModel(write({ "m.xml": xml }));
  const physics = await openPhysics({ xml }, { copies: 1 });
  onTestFinished(() => physics.close());

  const controls = new Float64Array(6);
  for (const [at, { range, actuator }] of joints.entries()) {
    controls[actuator.index] = 0.3 * actuator.controlPerUnit;
    expectClose(range, physics.spec.joints[at].range, 1e-12);
    expectClose(
      actuator.commandRange?.map((end) => end * actuator.controlPerUnit) ?? [],
      physics.spec.actuators[actuator.index].controlRange ?? [],
      1e-12,
    );
  }
  const { positions, velocities } = await physics.step({ controls, substeps: 500 });
  expect(joints.map(({ actuator }) => actuator.mode)).toEqual([...Array(4).fill("position"), "effort"]);
  // Against a damping of 1, an effort of 0.3 gives a speed of 0.3.
  expectClose([...positions.subarray(0, 4), velocities[4]], Array(5).fill(0.3), 1e-5);
});

describe("a scene", () => {
  const names = ["filtered", "delayed", "disabled", "bare", "weak"];
  const xml = `<mujoco><compiler fusestatic="true"/><option gravity="0 0 0" actuatorgroupdisable="0"/>
    <default><position inheritrange="1" kp="30"/></default>
    <worldbody>
      <flexcomp name="string" type="grid" dim="1" count="2 1 1" spacing="0.1 0.1 0.1" pos="5 0 0"/>
      ${["filtered", "delayed", "disabled"].map((name) => hinge(name, 'range="-90 90"')).join("")}
      ${hinge("bare").replace("</body>", '<site name="hand"/></body>')}
      ${hinge("weak", 'range="-90 90" actuatorfrcrange="-0.1 0.1"')}
      <body name="cube" pos="1 2 3"><freejoint/><geom size="0.1"/></body>
      <body mocap="true" pos="0.4 0.5 0.6"><site name="stand"/></body>
    </worldbody>
    <actuator>
      <position joint="filtered" group="1" timeconst="0.1"/><position joint="delayed" group="1" delay="0.04" nsample="20"/>
      <position joint="disabled"/><position joint="weak" group="1"/>
    </actuator>
    <sensor><jointactuatorfrc name="effort" joint="weak"/><framepos name="stand" objtype="site" objname="stand"/></sensor>
  </mujoco>`;
  let rig;
  beforeAll(async () => {
    rig = await Rig.open(limitsOf(names), { name: "m.xml", xml }, (it) => openPhysics(it, { copies: 1 }), "hand");
    return () => rig.physics.close();
  });

  async function move(from, to, substeps, changes) {
    await rig.physics.reset([rig.start(Array(5).fill(from), undefined, changes)]);
    rig.command(0, Array(5).fill(to));
    const state = rig.createState();
    rig.read(await rig.step(substeps), 0, state, 0);
    return state;
  }

  test("starts with servos that have a filter or a delay holding still", async () => {
    expectClose((await move(0.8, 0.8, 20)).position, Array(5).fill(0.8), 1e-9);
  });

  test("moves a joint whose actuator is turned off, and one with no range to inherit", async () => {
    expectClose((await move(0, 0.3, 1000)).position.subarray(2, 4), [0.3, 0.3], 1e-4);
  });

  test("reports an effort as the joint's own range clips it", async () => {
    const { effort, signals } = await move(0, 0.8, 10);
    expectClose([effort[4]], signals.get("effort").values, 1e-12);
  });

  test("keeps an unnamed mocap body in place, and finds a loose object after joints that MuJoCo generates", async () => {
    const { signals } = await move(0, 0, 10);
    expectClose([...signals.get("stand").values, ...signals.get("cube").values], [0.4, 0.5, 0.6, 1, 2, 0], 1e-9);
  });

  test("carries a payload though its static bodies are to be fused", async () => {
    const changes = [{ element: "body", name: payloadBody, field: "inertia", set: [50, 50, 50] }];
    const [free, laden] = [await move(0, 0.3, 50), await move(0, 0.3, 50, changes)];
    expect(laden.position[3]).toBeLessThan(free.position[3] / 2);
  });

  test("changes no body that is fused away", () => {
    const body = '<body name="arm"><joint name="a"/><body name="cover"><geom size="1"/></body></body>';
    const fused = `<mujoco><compiler fusestatic="true"/><worldbody>${body}</worldbody></mujoco>`;
    expect(createScene(limitsOf(["a"]), { name: "m.xml", xml: fused }).movingBodies).toEqual(["arm"]);
  });

  test("is refused a height field in a file, which a stored model cannot have", () => {
    const hilly = `<mujoco><asset><hfield file="hills.png" size="1 1 1 1"/></asset><worldbody>${hinge("a")}</worldbody></mujoco>`;
    expect(() => createScene(limitsOf(["a"]), { name: "m.xml", xml: hilly })).toThrow(/m\.xml: .*hills\.png/);
  });
});

test("a stored model has the masses, shapes and options that MuJoCo finds in the files", async () => {
  const obj = (points, faces) => [...points.map((it) => `v ${it}`), ...faces.map((it) => `f ${it}`)].join("\n");
  const wedge = obj(["0 0 0", "0.1 0 0", "0 0.2 0", "0 0 0.3"], ["1 3 2", "1 2 4", "1 4 3", "2 3 4"]);
  const sheet = (rise) => obj(["0 0 0", "0.1 0 0", `0.1 0.1 ${rise}`, `0 0.1 ${rise}`], ["1 2 3", "1 3 4"]);
  const mjcf = (compiler, meshes, shapes) =>
    `<mujoco><compiler ${compiler}/><asset>${meshes}</asset><worldbody><body><joint/>${shapes}</body></worldbody></mujoco>`;
  const looks = (mesh, more = "") => `<geom type="mesh" mesh="${mesh}" contype="0" conaffinity="0" ${more}/>`;
  const stated = '<inertial pos="0 0 0" mass="7" diaginertia="1 1 1"/>';
  const mesh = '<mesh file="wedge.obj"/>';
  const collision = (shape) => `<collision><geometry>${shape}</geometry></collision>`;
  const urdf = (extension, links) => `<robot name="r"><mujoco>${extension}</mujoco><link name="base"/>
    <link name="arm"><inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    ${collision('<mesh filename="package://gone/wedge.obj"/>')}</link>${links}
    <joint name="a" type="continuous"><parent link="base"/><child link="arm"/></joint></robot>`;
  const cover = `<link name="cover">${collision('<box size="1 1 1"/>')}</link>
    <joint name="b" type="fixed"><parent link="arm"/><child link="cover"/></joint>`;
  const models = [
    mjcf('meshdir="parts" inertiafromgeom="true"', mesh, stated + looks("wedge")),
    mjcf('meshdir="parts" inertiagrouprange="0 2"', mesh, `${looks("wedge")}<geom size="0.1" group="3"/>`),
    mjcf('meshdir="parts" strippath="true"', '<mesh file="elsewhere/wedge.obj"/>', '<geom type="mesh" mesh="wedge"/>'),
    mjcf('meshdir="parts"', '<mesh file="level.obj" inertia="shell"/>', looks("level", 'mass="0.5"')),
    mjcf('meshdir="parts"', '<mesh file="tilted.obj" inertia="shell"/>', looks("tilted", 'mass="0.5"')),
    urdf('<compiler meshdir="parts" strippath="true" boundmass="3" fusestatic="false"/><option timestep="0.001"/>', ""),
    urdf('<compiler meshdir="parts"/>', cover),
  ];
  const parts = { "parts/wedge.obj": wedge, "parts/level.obj": sheet(0), "parts/tilted.obj": sheet(0.07) };
  const paths = models.map((text) => write({ "m.xml": text, ...parts }));
  const script = `
import json, sys, mujoco
paths, texts = json.load(sys.stdin)
facts = lambda m: [m.body_subtreemass[m.jnt_bodyid[0]], m.opt.timestep, m.ngeom]
print(json.dumps([[facts(load(it)) for it in group] for load, group in
  ((mujoco.MjModel.from_xml_path, paths), (mujoco.MjModel.from_xml_string, texts))]))`;
  const input = JSON.stringify([paths.slice(0, -1), paths.map((path) => readModelFile(path).xml)]);
  const python = pythonIn(await adapterVenv("simulation", {}));
  const [theirs, ours] = JSON.parse(execFileSync(python, ["-c", script], { input }).toString());
  expectClose(ours.slice(0, -1).flat(), theirs.flat(), 1e-6);
  // Here Reins follows URDF, in which only <inertial> gives mass. MuJoCo would fill the cover with a tonne of water.
  expect(ours.at(-1)).toEqual([2, 0.002, 2]);
});

test("a mesh that MuJoCo generates has a capsule around it", () => {
  const xml = `<mujoco><asset><mesh name="ball" builtin="sphere" params="1" scale="0.1 0.1 0.1"/></asset>
    <worldbody><body><geom type="mesh" mesh="ball"/></body></worldbody></mujoco>`;
  // MuJoCo's reference gives it a radius of 1 before scaling.
  const [{ radius }] = parseModel({ name: "m.xml", xml }).capsules;
  expect(radius).toBeGreaterThan(0.1);
  expect(radius).toBeLessThan(0.18);
});
