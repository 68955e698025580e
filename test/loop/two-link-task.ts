import { loadTask } from "../../src/robot/tasks/load.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { twoLink } from "../support/fake-robot.js";

/** Two links of 0.3 m that turn in a level plane, 0.5 m above the table. */
const xml = `<mujoco><worldbody><body name="upper" pos="0 0 0.5">
  <joint name="shoulder" axis="0 0 1"/><geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.01"/>
  <body name="lower" pos="0.3 0 0">
    <joint name="elbow" axis="0 0 1"/><geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.01"/>
    <site name="tip" pos="0.3 0 0"/>
  </body></body></worldbody></mujoco>`;

export function tipAt([shoulder, elbow]) {
  return [
    0.3 * (Math.cos(shoulder) + Math.cos(shoulder + elbow)),
    0.3 * (Math.sin(shoulder) + Math.sin(shoulder + elbow)),
    0.5,
  ];
}

/** A policy written by hand, which turns the shoulder until the arm points at the goal. That is the task's success. */
export async function pointingPolicy({ robot = twoLink, ...changes } = {}) {
  const definition = {
    name: "point",
    seconds: 4,
    tip: "tip",
    action: { joints: ["shoulder"] },
    goal: { type: "point" },
    observe: ["position", "goal"],
    reward: [{ of: "goalOffset", shape: "square", weight: -1 }],
    success: [{ of: "goalOffset", below: "1 cm" }],
    ...changes,
  };
  const model = { name: "two-link.xml", xml };
  const source = {
    kind: "robot",
    version: 1,
    robot: loadRobot(robot).limits,
    model,
    task: { definition },
    randomize: {},
  };
  const { observation, action } = await loadTask(source);
  const x = observation.names.findIndex((name) => name.startsWith("goal"));
  return {
    spec: { name: "two-link/point", source, observation, action, periodSeconds: 0.02 },
    act: (seen, chosen) => {
      chosen[0] = Math.max(-1, Math.min(1, 4 * (Math.atan2(seen[x + 1], seen[x]) - seen[0])));
    },
  };
}
