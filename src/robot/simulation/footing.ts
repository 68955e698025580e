// Where a robot whose base floats is set down, so that it neither drops from the air nor starts inside the floor.
import { normalized, vectorAt } from "../model/geometry.js";
import { floatingBase, Kinematics, lineage } from "../model/kinematics.js";
import type { RobotModel } from "../model/model.js";

/** For the joints' positions, the base's x, y, z and quaternion. */
export type Footing = (position: Float64Array) => number[];

/**
 * The base is placed as in the model's ready keyframe, and then raised or lowered until the robot reaches as low as it
 * does there. With no keyframe it is set on `addedFloor`, and with neither it stays where the model draws it.
 */
export function createFooting(
  model: RobotModel,
  joints: readonly { name: string }[],
  addedFloor: number | null,
): Footing | null {
  const base = floatingBase(model, joints);
  if (!base || (!base.ready && addedFloor === null)) return null;
  const drawn = model.bodies[base.body];
  const [x, y, z] = base.ready ? vectorAt(base.ready) : drawn.position;
  const orientation = base.ready ? normalized(base.ready.slice(3)) : drawn.orientation;
  const bodies = model.bodies.map((body) =>
    body === drawn ? { ...body, position: [x, y, z] as const, orientation } : body,
  );
  const kinematics = new Kinematics({ ...model, bodies }, joints);
  const ends = model.capsules
    .filter(({ body }) => lineage(model, body).includes(base.body))
    .flatMap(({ body, from, to, radius }) =>
      [from, to].map((end) => ({ body, local: Float64Array.from(end), radius })),
    );
  if (ends.length === 0) return null;

  const point = new Float64Array(3);
  function lowest(position: Float64Array): number {
    kinematics.update(position);
    return ends.reduce((least, { body, local, radius }) => {
      kinematics.place(body, local, 0, point, 0);
      return Math.min(least, point[2] - radius);
    }, Infinity);
  }
  const readyPose = Float64Array.from(joints, ({ name }) => {
    const { ready, reference } = model.joints.find((joint) => joint.name === name)!;
    return ready?.[0] ?? reference;
  });
  const level = addedFloor ?? lowest(readyPose);
  return (position) => [x, y, z + level - lowest(position), ...orientation];
}
