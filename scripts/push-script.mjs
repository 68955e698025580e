// A hand-written controller for configs/tasks/so101-push.yaml.

/** From the cube's centre to the tip, in metres: clear of the cube's corners, and touching a face. */
const [orbit, touch] = [0.055, 0.025];
/** The tip's speed at an action of 1 covers this in about two ticks. */
const easeMetres = 0.035;

/** Circles the cube until behind it, then pushes through its centre. It sees only what a policy would. */
export function pushCube(seen) {
  const [towardX, towardY] = [seen["goalDirection.x"], seen["goalDirection.y"]];
  // The tip as seen from the cube, facing the goal.
  const [ahead, left] = [-seen["objectAlignment.along"], -seen["objectAlignment.across"]];
  const radius = Math.hypot(ahead, left);
  const angleFromBehind = Math.atan2(left, -ahead);

  // 1 straight behind the cube, and 0 from 55 degrees to either side.
  const aligned = Math.min(1, Math.max(0, (0.95 - Math.abs(angleFromBehind)) / 0.6));
  const nextAngle = angleFromBehind - Math.max(-0.8, Math.min(0.8, 1.3 * angleFromBehind));
  const nextRadius = Math.max(orbit - aligned * (orbit - touch + 0.018), radius - easeMetres);
  const forward = -nextRadius * Math.cos(nextAngle) - ahead;
  const sideways = nextRadius * Math.sin(nextAngle) - left;
  const scale = 0.9 / Math.max(easeMetres, Math.hypot(forward, sideways));
  return [scale * (forward * towardX - sideways * towardY), scale * (forward * towardY + sideways * towardX)];
}
