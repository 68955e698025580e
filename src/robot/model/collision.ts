import type { CollisionModel, JointLimits, Range } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { Random } from "../../core/random.js";
import { type Contact, createGapMeter, type GapMeter, table } from "./gap-meter.js";
import { distance } from "./geometry.js";
import { couplings, Kinematics, lineage, type Coupling } from "./kinematics.js";
import type { Capsule, RobotModel } from "./model.js";

/** A pair that is never further apart than this is held so by its links, and the gate's margin would only jam them. */
const inseparableMetres = 0.01;
const posesTried = 200;

type RangedJoint = Pick<JointLimits, "name" | "position">;

export interface GuardedRobot {
  readonly joints: readonly RangedJoint[];
  /** The table's height in metres. */
  readonly table?: number | undefined;
  readonly home?: Readonly<Record<string, number>> | undefined;
}

/**
 * The gaps between a robot's links, and between each link and the table. Left out are neighbouring links, pairs that
 * the model excludes, pairs that no pose parts, and the `unguarded`: those that overlap as drawn and are tight at home.
 */
export function createCollisionModel(
  model: RobotModel,
  { joints, table: tableHeight = 0, home = {} }: GuardedRobot,
): CollisionModel & { readonly unguarded: readonly string[] } {
  const moving = couplings(model, joints);
  const roots = new Set(moving.map(({ joint }) => lineage(model, joint.body).at(-1)));
  // Loose objects and scenery are not where the file draws them, so the gate cannot judge by them.
  const capsules = model.capsules.filter(({ body }) => roots.has(lineage(model, body).at(-1)));
  const candidates = candidateContacts(model, moving, capsules);
  const meterFor = (contacts: Contact[]): GapMeter =>
    createGapMeter(new Kinematics(model, joints), capsules, contacts, tableHeight);

  const everything = meterFor(candidates);
  // Many arms are drawn folded into themselves, so the drawn pose alone would excuse real collisions.
  const [drawnGaps, homeGaps] = [{}, home].map((pose) => gapsAt(everything, posed(model, joints, pose)));
  const widest = widestGaps(everything, joints);
  // To guard a pair that is barely clear at home would keep the robot from going there.
  const isClear = (pair: number): boolean => drawnGaps[pair] > 0 || homeGaps[pair] > inseparableMetres;
  const separable = (wanted: boolean): string[] =>
    everything.pairs.filter((_, pair) => widest[pair] > inseparableMetres && isClear(pair) === wanted);
  const guarded = new Set(separable(true));
  return {
    ...meterFor(candidates.filter(({ name }) => guarded.has(name))),
    unguarded: separable(false),
    reach: joints.map((_, source) =>
      moving
        .filter((coupling) => coupling.source === source)
        .reduce((sum, coupling) => sum + Math.abs(coupling.factor) * leverOf(model, coupling, capsules), 0),
    ),
  };
}

/** The joints' positions in `pose`. One that it leaves out is as near to where the model draws it as its range allows. */
export function posed(
  model: RobotModel,
  joints: readonly RangedJoint[],
  pose: Readonly<Record<string, number>>,
): Float64Array {
  return Float64Array.from(joints, ({ name, position }) => {
    if (Object.hasOwn(pose, name)) return pose[name];
    const reference = model.joints.find((joint) => joint.name === name)?.reference ?? 0;
    return position === "continuous" ? reference : clamp(reference, ...position);
  });
}

export function gapsAt(meter: GapMeter, position: Float64Array): Float64Array {
  const gaps = new Float64Array(meter.pairs.length);
  meter.measureGaps(position, gaps);
  return gaps;
}

/** About how far apart each pair can get, from poses spread over the joints' ranges. */
export function widestGaps(meter: GapMeter, joints: readonly RangedJoint[]): Float64Array {
  const random = new Random(0);
  const gaps = new Float64Array(meter.pairs.length);
  const widest = gaps.slice().fill(-Infinity);
  for (let count = 0; count < posesTried; count++) {
    meter.measureGaps(
      Float64Array.from(joints, (joint) => random.uniform(...rangeOf(joint))),
      gaps,
    );
    gaps.forEach((gap, pair) => (widest[pair] = Math.max(widest[pair], gap)));
  }
  return widest;
}

export function rangeOf({ position }: RangedJoint): Range {
  return position === "continuous" ? [-Math.PI, Math.PI] : position;
}

function candidateContacts(model: RobotModel, moving: readonly Coupling[], capsules: readonly Capsule[]): Contact[] {
  const sourceOf = new Map(moving.map(({ joint, source }) => [joint, source]));
  const links = [...new Set(capsules.map(({ body }) => body))].map((body) => {
    const bodies = lineage(model, body);
    return {
      name: model.bodies[body].name,
      body,
      /** The joints between the world and the link. */
      chain: model.joints.filter((joint) => bodies.includes(joint.body)),
    };
  });
  return links.flatMap(({ name, body, chain }, at) => {
    const meetsTable = chain.length > 0 && chain.every((joint) => sourceOf.has(joint));
    const others = links.slice(0, at).filter((other) => {
      // Chains run from the world outwards, so what they share comes first.
      const shared = chain.filter((joint, place) => joint === other.chain[place]).length;
      const between = [...chain.slice(shared), ...other.chain.slice(shared)];
      const linksApart = new Set(between.map((joint) => joint.body)).size;
      const sources = new Set(between.map((joint) => sourceOf.get(joint)));
      const excluded = model.overlapping.some((pair) => pair.includes(name) && pair.includes(other.name));
      // Links that only one joint moves together, such as a gripper's fingers, are meant to meet.
      return linksApart > 1 && sources.size > 1 && !sources.has(undefined) && !excluded;
    });
    return [...(meetsTable ? [{ name: "table", body: table }] : []), ...others].map((other) => ({
      first: body,
      second: other.body,
      name: `${name} and ${other.name}`,
    }));
  });
}

/** The most that any capsule moves for a unit of this joint, in any pose. */
function leverOf(model: RobotModel, { joint }: Coupling, capsules: readonly Capsule[]): number {
  if (joint.type === "slide") return 1;
  const play = (body: number): number =>
    model.joints
      .filter((other) => other.body === body && other !== joint)
      .map(({ type, anchor, range, reference }) =>
        type === "slide" ? Math.max(...(range ?? [0]).map((end) => Math.abs(end - reference))) : 2 * distance(anchor),
      )
      .reduce((sum, length) => sum + length, 0);
  const levers = capsules.map(({ body, from, to }) => {
    const bodies = lineage(model, body);
    if (!bodies.includes(joint.body)) return 0;
    return bodies
      .slice(0, bodies.indexOf(joint.body))
      .reduce(
        (sum, link) => sum + distance(model.bodies[link].position) + play(link),
        Math.max(distance(from), distance(to)) + distance(joint.anchor) + play(joint.body),
      );
  });
  return Math.max(0, ...levers);
}
