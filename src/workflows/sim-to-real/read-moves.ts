import { InputError } from "../../core/errors.js";
import type { Reporter } from "../../core/reporter.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import type { Move } from "../../robot/identification/moves.js";
import { startingPose } from "../../robot/simulated/simulated-driver.js";
import type { Episode } from "../../store/recording/episode-reader.js";
import { placesIn } from "../../store/recording/folder.js";

export interface RecordedMoves {
  readonly moves: Move[];
  /** Those of the robot's joints that were recorded and can be simulated. The others stand still in `moves`. */
  readonly joints: number[];
}

/** More would take long to simulate, and tell nothing new. */
const mostSeconds = 600;
const mostTicks = 30_000;
const leastSeconds = 0.5;

/** Speeds from positions, for a robot that reports none. */
function slopes(times: Float64Array, values: Float64Array): Float64Array {
  return values.map((_, at) => {
    const [before, after] = [Math.max(0, at - 1), Math.min(values.length - 1, at + 1)];
    return (values[after] - values[before]) / (times[after] - times[before]);
  });
}

/** One move for each episode, in the robot's order of joints. */
export function readMoves(episodes: readonly Episode[], robot: RobotFile, report?: Reporter): RecordedMoves {
  const { joints } = robot.limits;
  const pose = startingPose(robot.limits);
  const moves: Move[] = [];
  // Without a model, nothing says what an effort does.
  let usable = [...joints.keys()].filter((joint) => robot.modelPath || joints[joint].mode !== "effort");
  let [secondsLeft, ticksLeft] = [mostSeconds, mostTicks];
  for (const episode of episodes) {
    const places = placesIn(episode, robot.limits);
    usable = usable.filter((joint) => places[joint] >= 0);
    const ticks: number[] = [];
    const columns = joints.map(() => ({ applied: [] as number[], position: [] as number[], velocity: [] as number[] }));
    let isCut = false;
    for (const tick of episode.ticks()) {
      const { seconds, applied, position, velocity } = tick;
      const isKnown = (place: number, joint: number): boolean =>
        place < 0 ||
        Number.isFinite(position[place]) ||
        (joints[joint].mode === "velocity" && Number.isFinite(velocity[place]));
      if (!applied.every(Number.isFinite) || !places.every(isKnown) || seconds <= (ticks.at(-1) ?? -Infinity)) continue;
      if ((isCut = seconds - (ticks[0] ?? seconds) > secondsLeft || ticksLeft-- <= 0)) break;
      ticks.push(seconds);
      columns.forEach((column, joint) => {
        const place = places[joint];
        column.applied.push(place >= 0 ? applied[place] : joints[joint].mode === "position" ? pose[joint] : 0);
        column.position.push(place >= 0 ? position[place] : pose[joint]);
        column.velocity.push(place >= 0 ? velocity[place] : 0);
      });
    }
    const seconds = ticks.length > 0 ? ticks.at(-1)! - ticks[0] : 0;
    if (seconds >= leastSeconds) {
      const times = Float64Array.from(ticks);
      const commands = columns.map(({ applied }) => Float64Array.from(applied));
      const positions = columns.map(({ position }) => Float64Array.from(position));
      const velocities = columns.map(({ velocity }, joint) =>
        velocity.every(Number.isFinite) ? Float64Array.from(velocity) : slopes(times, positions[joint]),
      );
      const measured = joints.map(({ mode }, joint) => (mode === "position" ? positions : velocities)[joint]);
      moves.push({ times, first: 0, commands, positions, velocities, measured });
    }
    secondsLeft -= seconds;
    if (!isCut) continue;
    report?.(`The recording is long, so only its first ${Math.round(mostSeconds - secondsLeft)} s are used.`);
    break;
  }
  if (moves.length === 0) {
    throw new InputError(`${episodes[0].path}: no episode has ${leastSeconds} s of commands with their measurements.`);
  }
  if (usable.length === 0) throw new InputError('Joints that are told an effort need a "model" in the robot file.');
  return { moves, joints: usable };
}
