import type { Config } from "../../config/config.js";
import { suggest } from "../../config/nearest.js";
import type { Limits } from "../../core/limits.js";
import type { RobotModel } from "./model.js";

/** Models round their ranges, and so do people who copy them. */
const rounding = 0.01;

/** Refuses joints that the model lacks or contradicts. `blocks` are the joints as written, for the error's line. */
export function checkJoints({ joints, base }: Limits, model: RobotModel, blocks: readonly Config[]): void {
  const movable = model.joints.filter(({ type }) => type === "hinge" || type === "slide");
  joints.forEach(({ name, unit, position }, index) => {
    if (base?.drive.kind === "twist" && [base.drive.linear, base.drive.angular].includes(name)) return;
    const block = blocks[index];
    const joint = movable.find((candidate) => candidate.name === name);
    if (!joint) {
      const known = movable.map((candidate) => candidate.name);
      throw block.error(`the model has no hinge or slide of this name. ${suggest(name, known)}`);
    }
    const expected = joint.type === "slide" ? "m" : "rad";
    if (unit !== expected) throw block.error(`the model has this as a ${joint.type}, so write "unit: ${expected}".`);
    if (!joint.range) return;
    const [low, high] = joint.range;
    const slack = rounding * (high - low);
    if (position === "continuous" || position[0] < low - slack || position[1] > high + slack) {
      const stops = `${+low.toFixed(4)} and ${+high.toFixed(4)} ${unit}`;
      throw block.at("position").error(`this goes past the model's hard stops, which are at ${stops}.`);
    }
  });
}
