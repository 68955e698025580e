import { InputError } from "../core/errors.js";
import type { Limits } from "../core/limits.js";
import { Session, type SessionResult } from "../robot/loop/session.js";
import { Replay, type Track, type TrackingError } from "../robot/teleop/replay.js";
import type { Episode } from "../store/recording/episode-reader.js";
import { placesIn, readRecording } from "../store/recording/folder.js";
import { connect, type DriveOptions, type Driving, drivingOf, listen } from "./connect.js";
import { loadRobot } from "./drivers.js";
import { withRobotPage } from "./page/robot-page.js";

export interface ReplayOptions extends DriveOptions {
  /** Counted from 0, in the folder's order. By default the first. */
  readonly episode?: number | undefined;
}

export interface ReplayResult extends SessionResult {
  /** The episode's file. */
  readonly episode: string;
  /** Whether it was played to its end. */
  readonly complete: boolean;
  /** For each joint, how far what was measured now lay from what was measured then. Empty if nothing was sent. */
  readonly trackingError: TrackingError[];
}

/** An episode is held in memory, since the loop never waits for the disk. This is 800 MB. */
const mostValues = 100_000_000;

function readTracks(episode: Episode, limits: Limits): { times: Float64Array; tracks: Track[] } {
  const recorded = episode.header.robot.joints;
  const places = placesIn(episode, limits);

  const times: number[] = [];
  const columns = recorded.map(() => ({ commands: [] as number[], measured: [] as number[] }));
  for (const { seconds, applied, position, velocity } of episode.ticks()) {
    if (!applied.every(Number.isFinite) || seconds <= (times.at(-1) ?? -Infinity)) continue;
    if (times.push(seconds) * 2 * recorded.length > mostValues) {
      throw new InputError(`${episode.path} is too long to replay: it has over ${mostValues} values.`);
    }
    columns.forEach(({ commands, measured }, joint) => {
      commands.push(applied[joint]);
      measured.push(recorded[joint].mode === "velocity" ? velocity[joint] : position[joint]);
    });
  }
  if (times.length === 0) throw new InputError(`${episode.path} holds no commands.`);
  const tracks = columns.map(({ commands, measured }, at) => ({
    joint: places.indexOf(at),
    commands: Float64Array.from(commands),
    measured: Float64Array.from(measured),
  }));
  return { times: Float64Array.from(times), tracks };
}

/** Moves slowly to an episode's first pose, and plays its commands through the gate. `path` is a recording or a file. */
export function startReplay(path: string, options: ReplayOptions): Promise<Driving<ReplayResult>> {
  return withRobotPage(options, () => replay(path, options));
}

async function replay(path: string, options: ReplayOptions): Promise<Driving<ReplayResult>> {
  const robot = loadRobot(options.robot);
  const episodes = readRecording(path);
  const episode: Episode | undefined = episodes[options.episode ?? 0];
  if (!episode) throw new InputError(`${path} has episodes 0 to ${episodes.length - 1}, and no ${options.episode}.`);
  const { times, tracks } = readTracks(episode, robot.limits);
  const controller = new Replay(robot.limits, times, tracks);
  const parts = await connect(robot, options);
  const session = new Session({ ...options, ...parts, robot: robot.limits, controller, home: controller.firstPose });
  if (options.input && options.stay) {
    const refuse = (): never => {
      throw new InputError("a replay takes orders, and no targets.");
    };
    void listen(options.input, session, refuse).then(() => session.noMoreOrders());
  }
  const finished = session.finished.then((result) => ({
    ...result,
    episode: episode.path,
    complete: controller.isComplete,
    trackingError: result.sent ? controller.trackingErrors() : [],
  }));
  return { ...drivingOf(session), finished };
}
