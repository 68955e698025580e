import type { ModelChange } from "../../core/physics.js";
import type { Rig } from "../simulation/rig.js";
import { payloadBody } from "../simulation/scene.js";
import { blankPath, delivered, type Move, type Path } from "./moves.js";

/** The first three multiply the model's own. */
export interface JointVariant {
  readonly gain: number;
  readonly damping: number;
  readonly friction: number;
  readonly backlash: number;
}

/** How a robot differs from its model, in the terms of an experiment's `randomize`. */
export interface Variant {
  readonly delaySeconds: number;
  readonly payloadKg: number;
  /** By the joint's index. One that is left out is as the model has it. */
  readonly joints: ReadonlyMap<number, JointVariant>;
}

export const asModelled: Variant = { delaySeconds: 0, payloadKg: 0, joints: new Map() };

/** Short beside a servo's lag. Each step is a call to the simulator. */
const longestStepSeconds = 0.0125;

/** Steps divide a tick, so that a command with no delay arrives just as it does in training. */
function substepsOf({ physics, scene }: Rig): number {
  let substeps = Math.max(1, Math.floor(longestStepSeconds / physics.spec.timestepSeconds));
  while (scene.substepsPerTick % substeps !== 0) substeps--;
  return substeps;
}

function changesOf(rig: Rig, { payloadKg, joints }: Variant): ModelChange[] {
  const changes = [...joints].flatMap(([joint, { gain, damping, friction }]): ModelChange[] => {
    const { name } = rig.limits.joints[joint];
    return [
      ...rig.scaleGains(joint, gain),
      { element: "joint", name, field: "damping", scale: damping },
      { element: "joint", name, field: "frictionloss", scale: friction },
    ];
  });
  if (payloadKg > 0) changes.push({ element: "body", name: payloadBody, field: "mass", set: [payloadKg] });
  return changes;
}

/**
 * Plays a move's commands on a copy for each variant, and gives each one's path for each joint. Unless it
 * `trustsMeasurements`, it starts at rest with each position joint at its command.
 */
export async function replayInModel(
  rig: Rig,
  move: Move,
  variants: readonly Variant[],
  trustsMeasurements: boolean,
): Promise<Path[][]> {
  const { joints } = rig.limits;
  const { copies, timestepSeconds } = rig.physics.spec;
  // The speed of a base is not recorded, so wheels get a run-up.
  const first = joints.some(({ mode }) => mode === "velocity") ? 0 : move.first;
  const substeps = substepsOf(rig);
  const paths = variants.map(() => joints.map(() => blankPath(move, move.times[first], substeps * timestepSeconds)));
  const goals = variants.map((variant, copy) =>
    paths[copy].map((path, joint) =>
      delivered(move, joint, path, variant.delaySeconds, variant.joints.get(joint)?.backlash ?? 0),
    ),
  );

  const position = joints.map(
    ({ mode }, joint) => (mode === "position" && !trustsMeasurements ? move.commands : move.positions)[joint][first],
  );
  const velocity = joints.map((_, joint) => (trustsMeasurements && move.velocities[joint][first]) || 0);
  const variantOf = (copy: number): number => Math.min(copy, variants.length - 1);
  let simulated = await rig.physics.reset(
    Array.from({ length: copies }, (_, copy) =>
      rig.start(position, velocity, changesOf(rig, variants[variantOf(copy)])),
    ),
  );
  const state = rig.createState();
  const command = new Float64Array(joints.length);
  for (let step = 0; step < paths[0][0].values.length; step++) {
    for (let copy = 0; copy < copies; copy++) {
      const variant = variantOf(copy);
      rig.read(simulated, copy, state, 0);
      joints.forEach(({ mode }, joint) => {
        paths[variant][joint].values[step] = (mode === "position" ? state.position : state.velocity)[joint];
        command[joint] = goals[variant][joint][step];
      });
      rig.command(copy, command);
    }
    simulated = await rig.step(substeps);
  }
  return paths;
}
