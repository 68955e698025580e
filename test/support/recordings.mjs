// Recordings whose every value follows a formula, for tests and for the checks against LeRobot.
import { crc32, deflateSync } from "node:zlib";
import { createTick } from "../../dist/src/store/recording/episode.js";
import { RecordingWriter } from "../../dist/src/store/recording/folder.js";

export const armJoints = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"];
export const tasks = ['Push the "red" cube, 快', "Wave"];
export const outcomes = ["success", "failure", "unmarked"];
export const startedAtMs = 1_800_000_000_000;

export const positionAt = (episode, joint, seconds) => 0.1 * joint - 0.3 + 0.002 * episode + 0.2 * seconds;

export function setupOf({ names = armJoints, name = "so101", rate = 30, cameras = [], joints } = {}) {
  return {
    robot: { name, rate, joints: joints ?? names.map((joint) => ({ name: joint, unit: "rad", mode: "position" })) },
    source: "script",
    measures: ["position", "velocity"],
    signals: { goal: 2 },
    cameras,
  };
}

/** A PNG of one colour. */
export function png(rgb, width = 64, height = 48) {
  const word = (value) => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);
  const chunk = (type, ...parts) => {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return [word(body.length - 4), body, word(crc32(body))];
  };
  const line = Buffer.concat([Buffer.of(0), Buffer.alloc(3 * width, Buffer.from(rgb))]);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...chunk("IHDR", word(width), word(height), Buffer.of(8, 2, 0, 0, 0)),
    ...chunk("IDAT", deflateSync(Buffer.alloc(height * line.length, line))),
    ...chunk("IEND"),
  ]);
}

/** A frame's red tells its episode, and its green its number. */
export const colourOf = (episode, frame) => [30 + 20 * (episode % 10), 30 + 20 * (frame % 10), 128];

/**
 * Ticks come `achievedRate` times a second, whatever rate the robot asks for. The applied command leads the position
 * by 0.05, and the requested one by 0.08. Cameras keep the robot's own rate, a little out of step.
 */
export function writeRecording(folder, options = {}) {
  const setup = setupOf(options);
  const { episodes = 3, ticks = 10, achievedRate = setup.robot.rate, edit = () => {}, size = [] } = options;
  const { image = (episode, frame) => ({ format: "png", data: png(colourOf(episode, frame), ...size) }) } = options;
  const recording = new RecordingWriter(folder, setup, { durable: false });
  const tick = createTick(setup);
  return Array.from({ length: episodes }, (_, episode) => {
    const writer = recording.startEpisode({ task: tasks[episode % 2], startedAtMs: startedAtMs + 60_000 * episode });
    const fill = (count) => {
      tick.seconds = count / achievedRate;
      for (let joint = 0; joint < tick.position.length; joint++) {
        tick.position[joint] = positionAt(episode, joint, tick.seconds);
        tick.velocity[joint] = 0.2;
        tick.applied[joint] = tick.position[joint] + 0.05;
        tick.requested[joint] = tick.position[joint] + 0.08;
      }
      tick.engaged[0] = count % 2 ? 2 : 0;
      tick.commander = "human";
      tick.signals.goal.set([episode, 0.5]);
      edit(tick, count, episode);
      return tick;
    };
    for (let count = 0, frame = 0; count < ticks; count++) {
      writer.addTick(fill(count));
      for (; setup.cameras.length > 0 && frame * achievedRate < (count + 1) * setup.robot.rate; frame++) {
        const seconds = (frame + 0.2) / setup.robot.rate;
        for (const camera of setup.cameras) {
          const picture = image(episode, frame);
          if (picture) writer.addFrame({ camera, seconds, ...picture });
        }
      }
    }
    writer.finish(outcomes[episode % 3], fill(ticks));
    return writer.path;
  });
}
