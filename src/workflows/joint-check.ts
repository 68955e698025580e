import { idsOf, type ServoBus } from "../../adapters/serial/servos/bus.js";
import { nearestTurn } from "../../adapters/serial/servos/family.js";
import { gripperOf, type ServoJoint } from "../../adapters/serial/servos/servo-joint.js";
import type { JointLimits } from "../core/limits.js";
import type { RobotFile } from "../robot/description/robot-file.js";
import { rotate } from "../robot/model/geometry.js";
import { lineage } from "../robot/model/kinematics.js";
import type { RobotModel } from "../robot/model/model.js";
import { readModel } from "../robot/model/read.js";
import { type Ask, releaseWithLeave, watchWhile } from "./by-hand.js";
import type { Diagnosis } from "./doctor.js";

/** Less than this is a wobble. */
const leastMoveRadians = 0.15;

/** For the world's x, y and z axes: where one stands to have it, or its opposite, point at oneself. */
const viewpoints = [
  ["in front of it", "behind it"],
  ["its left", "its right"],
  ["above", "below"],
];

/** The positive direction of a joint, in words for someone who is holding the robot. */
function positiveWay(limits: JointLimits, model: RobotModel | undefined): string {
  const gripper = gripperOf(limits);
  if (gripper) return gripper.closes === "low" ? "so that it opens" : "so that it closes";
  const joint = model?.joints.find(({ name }) => name === limits.name);
  if (!model || !joint) return "in its positive direction";
  const axis = lineage(model, joint.body).reduce(
    (inner, body) => rotate(model.bodies[body].orientation, inner),
    joint.axis,
  );
  const main = axis.map(Math.abs).indexOf(Math.max(...axis.map(Math.abs)));
  return `anticlockwise, as seen from ${viewpoints[main][axis[main] > 0 ? 0 : 1]} with the robot in its zero pose`;
}

/** With torque off, has a person turn each joint, and sees which servo moves and which way. */
export async function checkJointsByHand(
  robot: RobotFile,
  bus: ServoBus,
  joints: readonly ServoJoint[],
  ask: Ask,
  { facts, problems }: Diagnosis,
): Promise<void> {
  const ids = idsOf(joints);
  const model = robot.modelPath ? readModel(robot.modelPath) : undefined;
  await releaseWithLeave(bus, ids, ask);
  for (const joint of joints) {
    const { name } = joint.limits;
    const before = await bus.read(bus.family.registers.position, ids);
    let after = before;
    const asked = ask(`Turn only "${name}", by about 30°, ${positiveWay(joint.limits, model)}. Keep it there.`);
    await watchWhile(asked, bus, ids, (readings) => (after = readings.map((tick, at) => nearestTurn(tick, after[at]))));

    const moves = joints.map((each, at) => ({
      moved: each,
      radians: each.angleAt(after[at]) - each.angleAt(before[at]),
    }));
    const [{ moved, radians }] = moves.sort((a, b) => Math.abs(b.radians) - Math.abs(a.radians));
    if (Math.abs(radians) < leastMoveRadians) {
      problems.push(`No servo moved with "${name}". Turn it further, and check that its horn is not loose.`);
    } else if (moved !== joint) {
      problems.push(
        `Turning "${name}" moved ${moved.label}. In the robot file, "${name}" should have "id: ${moved.id}".`,
      );
    } else if (radians < 0) {
      problems.push(`${joint.label} counts the wrong way. In the robot file, give it "reversed: ${joint.sign > 0}".`);
    } else {
      facts.push(`${joint.label} is the right servo, and counts the right way.`);
    }
  }
}
