import type { RobotFile } from "../../robot/description/robot-file.js";
import { replayInModel, type Variant } from "../../robot/identification/model-replay.js";
import type { Move, Path, Replayed } from "../../robot/identification/moves.js";
import { checkJoints } from "../../robot/model/fit.js";
import { parseModel, readModelFile } from "../../robot/model/read.js";
import { Rig } from "../../robot/simulation/rig.js";
import type { OpenOptions } from "../drivers.js";

/** Opens the model of a robot that has one, for as long as `use` takes. */
export async function withModel<Result>(
  { limits, modelPath, joints }: RobotFile,
  { copies, payloadAt, python, report }: OpenOptions & { copies: number; payloadAt?: string | undefined },
  use: (rig: Rig) => Promise<Result>,
): Promise<Result> {
  const file = readModelFile(modelPath!);
  checkJoints(limits, parseModel(file), joints);
  const { openPhysics } = await import("../../../adapters/mujoco/index.js");
  const rig = await Rig.open(limits, file, (scene) => openPhysics(scene, { copies, python, report }), payloadAt);
  return use(rig).finally(() => rig.physics.close());
}

/** Each variant's replay of all the moves. */
export async function replayAll(
  rig: Rig,
  moves: readonly Move[],
  variants: readonly Variant[],
  trustsMeasurements: boolean,
): Promise<Replayed[]> {
  const byMove: Path[][][] = [];
  for (const move of moves) byMove.push(await replayInModel(rig, move, variants, trustsMeasurements));
  return variants.map((_, variant) => byMove.map((paths) => paths[variant]));
}
