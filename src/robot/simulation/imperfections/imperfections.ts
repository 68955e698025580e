import type { Range } from "../../../core/limits.js";
import type { ModelChange } from "../../../core/physics.js";
import { deriveSeed, Random } from "../../../core/random.js";
import { InputError } from "../../../core/errors.js";
import { Chance } from "./chance.js";
import { CommandPath } from "./command-path.js";
import { Pushes } from "./pushes.js";
import { Sensors } from "./sensors.js";
import { jointRanges, type Randomization } from "../randomization.js";
import type { Rig } from "../rig.js";
import { payloadBody } from "../scene.js";

/** The ways in which one simulated robot differs from its model for an episode, as a real one would. */
export class Imperfections {
  /** All that it remembers: copy them to save, and fill them to restore. */
  readonly arrays: readonly Float64Array[];
  /** The true position less the reported one. */
  readonly offsets: Float64Array;
  readonly commands: CommandPath;
  readonly sensors: Sensors;
  readonly pushes: Pushes | null;
  readonly #chance = new Chance();
  readonly #rig: Rig;
  readonly #ranges: Randomization;

  constructor(rig: Rig, ranges: Randomization) {
    const { limits, unratedJoint } = rig;
    if (ranges.pushes?.joints && unratedJoint) {
      throw new InputError(
        `randomize.pushes.joints is a share of full effort, and the model gives "${unratedJoint}" none.`,
      );
    }
    this.offsets = new Float64Array(limits.joints.length);
    this.commands = new CommandPath(limits, ranges, this.offsets, this.#chance);
    this.sensors = new Sensors(limits, ranges, this.offsets, this.#chance, rig.createState());
    this.pushes = ranges.pushes ? new Pushes(limits, ranges.pushes, this.#chance) : null;
    const parts = [this.#chance, this.commands, this.sensors, this.pushes];
    this.arrays = [this.offsets, ...parts.flatMap((part) => part?.arrays ?? [])];
    this.#rig = rig;
    this.#ranges = ranges;
  }

  /** Draws an episode's differences, and returns those that the simulator is to make to its model. */
  draw(seed: number): ModelChange[] {
    const random = new Random(seed);
    this.#chance.restart(deriveSeed(seed, "ticks"));
    this.offsets.set(jointRanges(this.#ranges, "calibration", this.#rig.limits).map((ends) => random.uniform(...ends)));
    this.commands.draw(random);
    this.sensors.draw(random);
    this.pushes?.restart();
    return this.#drawModel(random).filter((change) => !("scale" in change && change.scale === 1));
  }

  #drawModel(random: Random): ModelChange[] {
    const { limits, scene } = this.#rig;
    const { mass, payload, contactFriction } = this.#ranges;
    const draw = (range: Range): number => random.uniform(...range);
    const ofJoints = (key: "friction" | "damping", field: string): ModelChange[] =>
      jointRanges(this.#ranges, key, limits).map((range, joint) => {
        return { element: "joint", name: limits.joints[joint].name, field, scale: draw(range) };
      });
    // A contact takes the greater friction of its two shapes, so all of them change together.
    const grip = draw(contactFriction);
    const changes: ModelChange[] = [
      ...jointRanges(this.#ranges, "gains", limits).flatMap((range, joint) => this.#rig.scaleGains(joint, draw(range))),
      ...ofJoints("friction", "frictionloss"),
      ...ofJoints("damping", "damping"),
      ...scene.solids.map((name) => ({ element: "geom", name, field: "friction", scale: grip }) as const),
    ];
    for (const name of scene.movingBodies) {
      const scale = draw(mass);
      for (const field of ["mass", "inertia"]) changes.push({ element: "body", name, field, scale });
    }
    if (payload) changes.push({ element: "body", name: payloadBody, field: "mass", set: [draw(payload.mass)] });
    return changes;
  }
}
