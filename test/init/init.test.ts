import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Config } from "../../src/config/config.js";
import { InputError } from "../../src/core/errors.js";
import { parseRobotFile } from "../../src/robot/description/robot-file.js";
import { initRobot } from "../../src/workflows/init.js";
import { reins, scratchFolder } from "../support/cli.js";

const limit = (more = 'velocity="2"', range = 'lower="-1.5" upper="1.5"') => `<limit effort="5" ${range} ${more}/>`;

/** A chain of links, 20 cm apart. Each joint is its name, what is written inside it, and its type. */
function urdf(...joints) {
  const parts = joints.map(
    ([name, inside = limit(), type = "revolute"], at) => `
  <link name="link${at + 1}"/>
  <joint name="${name}" type="${type}"><parent link="link${at}"/><child link="link${at + 1}"/>
    <origin xyz="0 0 0.2"/><axis xyz="0 1 0"/>${inside}</joint>`,
  );
  return `<robot name="arm"><link name="link0"/>${parts.join("")}\n</robot>`;
}

const arm = urdf(["shoulder"], ["elbow"], ["tool", "", "fixed"]);
const elbowLimits = (keys) => `joint_limits:\n  shoulder: {}\n  elbow: { ${keys} }\n`;

function save(files) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return { folder, paths: Object.keys(files).map((name) => join(folder, name)) };
}

/** Imports the files, and reads the robot file back as `reins run` would. */
async function init(files) {
  const { folder, paths } = save(files);
  const notes = [];
  const result = await initRobot(paths, { out: folder, report: (line) => notes.push(line) });
  const { joints } = parseRobotFile(Config.fromFile(result.robot), []).limits;
  return {
    ...result,
    notes,
    text: readFileSync(result.robot, "utf8"),
    task: parse(readFileSync(result.experiment, "utf8")).task,
    limits: Object.fromEntries(joints.map((joint) => [joint.name, joint])),
    chosenFor: (name) => result.chosen.filter(({ joint }) => joint === name).map(({ key }) => key),
  };
}

test("the tightest value wins, whichever file gives it, and its source is written beside it", async () => {
  const soft = '<safety_controller soft_lower_limit="-1.4" soft_upper_limit="1.6" k_velocity="1"/>';
  const { limits, text, chosenFor } = await init({
    "arm.urdf": urdf(["shoulder"], ["elbow", limit() + soft]),
    "moveit.yaml": elbowLimits("max_velocity: 3, max_acceleration: 7, max_jerk: 90, max_effort: 4"),
    "control.yaml": `/**/manager:\n  ros__parameters:\n${elbowLimits("max_position: 1.2, max_deceleration: 6").replace(/^(?=.)/gm, "    ")}`,
  });
  expect(limits.elbow).toMatchObject({ position: [-1.4, 1.2], velocity: 2, acceleration: 6, jerk: 90, effort: 4 });
  expect(text).toMatch(/acceleration: 6 # control.yaml/);
  expect([chosenFor("elbow"), chosenFor("shoulder")]).toEqual([[], ["acceleration"]]);
});

test.each([
  "has_velocity_limits: false, max_velocity: 0.1, has_acceleration_limits: false, max_acceleration: 0.",
  "max_velocity: 0, max_acceleration: .nan, max_position: .inf",
])("a limit that is turned off or unset does not freeze the joint: %s", async (keys) => {
  const { limits } = await init({ "arm.urdf": arm, "limits.yaml": elbowLimits(keys) });
  expect(limits.elbow).toMatchObject({ position: [-1.5, 1.5], velocity: 2, acceleration: 4 });
});

test.each([0, 10, 100, 1e6])("a speed of %f is a placeholder, and a cautious one is chosen aloud", async (speed) => {
  const stated = limit(`velocity="${speed}"`);
  const { limits, text, chosenFor } = await init({ "arm.urdf": urdf(["turn", stated], ["lift", stated, "prismatic"]) });
  expect([limits.turn.velocity, limits.lift.velocity, limits.lift.unit]).toEqual([1, 0.1, "m"]);
  expect(chosenFor("turn")).toEqual(["velocity", "acceleration"]);
  expect(text).toMatch(/velocity: 1 # CHOSEN: a cautious speed/);
});

test.each([
  { stated: 2, scale: 0.25, velocity: 0.5 },
  { stated: 10, scale: 0.5, velocity: 1 },
  { stated: 10, scale: 0.05, velocity: 0.5 },
])("MoveIt's scaling slows a joint, but makes no placeholder credible: %j", async ({ stated, scale, velocity }) => {
  const { limits } = await init({
    "arm.urdf": urdf(["shoulder"], ["elbow", limit(`velocity="${stated}"`)]),
    "limits.yaml": `default_velocity_scaling_factor: ${scale}\n${elbowLimits("")}`,
  });
  expect(limits.elbow.velocity).toBe(velocity);
});

test("a speed so high that it would pass for degrees is written with its unit", async () => {
  const { limits, text } = await init({ "arm.urdf": urdf(["elbow", limit('velocity="45"')]) });
  expect(limits.elbow.velocity).toBe(45);
  expect(text).toContain("velocity: 45 rad/s #");
});

test("an effort that repeats a placeholder speed is pointed out", async () => {
  const { chosenFor } = await init({
    "arm.urdf": urdf(["elbow", '<limit effort="10" velocity="10" lower="-1" upper="1"/>']),
  });
  expect(chosenFor("elbow")).toContain("effort");
});

test("a limits file alone is enough if it has ranges, and degrees are never rounded outward", async () => {
  const keys = "min_position: !degrees -90, max_position: !degrees 180, max_velocity: !degrees 45";
  const { limits, task } = await init({ "limits.yaml": `joint_limits:\n  elbow: { ${keys} }` });
  expect(limits.elbow).toMatchObject({ position: [-1.570796, 3.141592], velocity: 0.785398 });
  expect(task.name).toBe("pose");
});

test("an MJCF gives its ranges in degrees, its actuators' limits, and only its driven joints", async () => {
  const { limits, notes } = await init({
    "arm.xml": `<mujoco><default><position forcerange="-2 2"/></default><worldbody>
      <body pos="0 0 1"><joint name="elbow" range="-90 90"/><geom size="0.02"/>
        <body pos="0 0 0.2"><joint name="spinner"/><geom size="0.02"/></body>
        <body pos="0.2 0 0"><joint name="flap" range="0 10"/><geom size="0.02"/></body>
      </body></worldbody>
      <actuator><position joint="elbow" ctrlrange="-1 2" forcerange="-3 3"/>
        <velocity joint="spinner" ctrlrange="-4 6"/></actuator></mujoco>`,
  });
  expect(limits).toEqual({
    elbow: expect.objectContaining({ mode: "position", position: [-1, 1.570796], effort: 3 }),
    spinner: expect.objectContaining({ mode: "velocity", position: "continuous", velocity: 4 }),
  });
  expect(notes).toContain('"flap" is left out: it has no actuator.');
});

test("wheels, grippers and mimic joints are recognised, and the first task moves only the arm", async () => {
  const finger = limit('velocity="0.2"', 'lower="0" upper="0.04"');
  const { limits, task, notes } = await init({
    "arm.urdf": urdf(
      ["shoulder"],
      ["elbow"],
      ["finger_a", finger, "prismatic"],
      ["finger_b", `${finger}<mimic joint="finger_a"/>`, "prismatic"],
      ["left_wheel", "", "continuous"],
    ),
  });
  expect(Object.keys(limits)).toEqual(["shoulder", "elbow", "finger_a", "left_wheel"]);
  expect(limits.finger_a).toMatchObject({ unit: "m", position: [0, 0.04], gripper: { closes: "low" } });
  expect(limits.left_wheel).toMatchObject({ mode: "velocity", position: "continuous" });
  expect(notes).toContain('"finger_b" is left out: it follows "finger_a".');
  expect(task).toMatchObject({ name: "reach", action: { joints: ["shoulder", "elbow"] } });
});

test("a keyframe becomes home, and a body with no name is never the tip", async () => {
  const link = (name, type = "hinge") =>
    `<body pos="0 0 0.3"><joint name="${name}" type="${type}" axis="0 1 0" range="-90 90"/><geom size="0.02"/>`;
  const { text, task } = await init({
    "arm.xml": `<mujoco><worldbody><body pos="1 0 0"><freejoint/><geom size="0.02"/></body>
      ${link("shoulder")}${link("elbow")}${link("jaw")}</body></body></body></worldbody>
      <keyframe><key name="wave" qpos="1 0 0 1 0 0 0 1 1 1"/><key name="home" qpos="1 0 0 1 0 0 0 0.5 -2 1"/></keyframe></mujoco>`,
  });
  expect([parse(text).home, task.name]).toEqual([{ shoulder: 0.5, elbow: -1.570796 }, "pose"]);
});

test("names that mean something in YAML stay text", async () => {
  const names = ["1", "true", "a: b #c", "__proto__"];
  const { limits, task } = await init({ "arm.urdf": urdf(...names.map((name) => [name])) });
  expect([Object.keys(limits), task.action.joints]).toEqual([names, names]);
});

test("a limits file saved on Windows, with its numbers quoted, gives the same limits", async () => {
  const text = elbowLimits('max_velocity: "0.5"');
  const { limits } = await init({ "arm.urdf": arm, "limits.yaml": `\uFEFF${text.replaceAll("\n", "\r\n")}` });
  expect(limits.elbow.velocity).toBe(0.5);
});

test.each([
  [{}, "Give an MJCF or URDF model"],
  [{ "a.urdf": arm, "b.urdf": arm }, "Give one model"],
  [{ "arm.urdf": urdf(["tool", "", "fixed"]) }, "no named hinge or slide"],
  [{ "arm.urdf": urdf(["elbow", limit(undefined, 'lower="-90" upper="90"')]) }, /arm.urdf:3: .*"elbow".*two turns/],
  [{ "arm.urdf": urdf(["elbow", limit(undefined, 'lower="0" upper="0"')]) }, /arm.urdf:3: .*no file gives both ends/],
  [{ "limits.yaml": elbowLimits("max_velocity: 1") }, /limits.yaml:2: .*shoulder: no file gives both ends/],
  [{ "arm.urdf": arm, "limits.yaml": elbowLimits("min_position: 2") }, /"elbow": it has no room: from 2 \(limits.yaml/],
  [{ "arm.urdf": arm, "limits.yaml": elbowLimits("max_velocty: 1") }, /limits.yaml:3: .*max_velocity/],
  [{ "arm.urdf": arm, "limits.yaml": elbowLimits("max_velocity: fast") }, /limits.yaml:3: .*max_velocity/],
  [{ "arm.urdf": arm, "limits.yaml": "joint_limits:\n  elbwo: {}" }, /limits.yaml:2: .*no such joint.*elbow/],
  [{ "arm.urdf": arm, "limits.yaml": "joint_limits: {}" }, "it lists no joint"],
  [{ "nodes.yaml": "manager: { ros__parameters: { update_rate: 100 } }" }, "sets up ROS nodes or controllers"],
  [{ "servos.json": '{ "elbow": { "homing_offset": 5 } }' }, "a servo calibration"],
])("files that give no safe limits are refused by cause, and nothing is written: %#", async (files, cause) => {
  const { folder, paths } = save(files);
  const refusal = initRobot(paths, { out: join(folder, "out") });
  await expect(refusal).rejects.toThrow(InputError);
  await expect(refusal).rejects.toThrow(cause);
  expect(existsSync(join(folder, "out"))).toBe(false);
});

test("a file that is already there is never replaced", async () => {
  const { folder, paths } = save({ "arm.urdf": arm, "experiment.yaml": "mine" });
  await expect(initRobot([paths[0]], { out: folder })).rejects.toThrow("experiment.yaml already exists");
  expect([readFileSync(paths[1], "utf8"), existsSync(join(folder, "robot.yaml"))]).toEqual(["mine", false]);
});

test("the command says what it chose, and what it writes trains as it is", async () => {
  const options = { cwd: save({ "arm.urdf": arm }).folder };
  const written = await reins(["init", "arm.urdf", "--out", "mine"], options);
  expect(written.stdout).toMatch(/Chose acceleration 4 \(.*\) for shoulder, elbow\./);
  const flags = ["--steps", "64", "--threads", "1", "--set", "evaluation.episodes=1", "--out", "run", "--json"];
  const trained = await reins(["train", "mine/experiment.yaml", ...flags], options);
  expect(trained).toMatchObject({ status: 0, json: { steps: 64, evaluation: { faults: 0 } } });
});
