import type { CollisionModel, JointLimits, Range } from "../../core/limits.js";
import { clamp } from "../../core/numbers.js";
import { Random } from "../../core/random.js";
import { distance } from "./geometry.js";
import { couplings, Kinematics, lineage, type Coupling } from "./kinematics.js";
import type { Capsule, RobotModel } from "./model.js";

const table = -1;
/** A pair that is never further apart than this is held so by its links, and the gate's margin would only jam them. */
const inseparableMetres = 0.01;
const posesTried = 200;

/** Two capsules by index, or a capsule and the table. */
interface Contact {
  readonly first: number;
  readonly second: number;
  readonly name: string;
}

/**
 * The gaps between a robot's links, and between each link and the table, at a height of `table` metres.
 * Left out are neighbouring links, pairs that the model excludes, and pairs that overlap as the model is drawn or that
 * no pose parts.
 */
export function createCollisionModel(
  model: RobotModel,
  { joints, table: tableHeight = 0 }: { readonly joints: readonly JointLimits[]; readonly table?: number },
): CollisionModel {
  const moving = couplings(model, joints);
  const capsules = model.capsules.filter(({ body }) => isOnRobot(model, moving, body));
  const candidates = candidateContacts(model, moving, capsules);
  const meterFor = (contacts: Contact[]): Omit<CollisionModel, "reach"> =>
    gapMeter(new Kinematics(model, joints), capsules, contacts, tableHeight);

  const everything = meterFor(candidates);
  const drawnGaps = new Float64Array(everything.pairs.length);
  const drawnPose = joints.map(({ name, position }) => {
    const reference = model.joints.find((joint) => joint.name === name)?.reference ?? 0;
    return position === "continuous" ? reference : clamp(reference, position[0], position[1]);
  });
  everything.measureGaps(Float64Array.from(drawnPose), drawnGaps);
  const widest = widestGaps(everything, joints);
  const guarded = everything.pairs.filter((_, pair) => drawnGaps[pair] > 0 && widest[pair] > inseparableMetres);
  return {
    ...meterFor(candidates.filter(({ name }) => guarded.includes(name))),
    reach: joints.map((_, source) =>
      moving
        .filter((coupling) => coupling.source === source)
        .reduce((sum, coupling) => sum + Math.abs(coupling.factor) * leverOf(model, coupling, capsules), 0),
    ),
  };
}

/** About how far apart each pair can get, from poses spread over the joints' ranges. */
export function widestGaps(meter: Omit<CollisionModel, "reach">, joints: readonly JointLimits[]): Float64Array {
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

export function rangeOf({ position }: JointLimits): Range {
  return position === "continuous" ? [-Math.PI, Math.PI] : position;
}

/** Loose objects and scenery are not where the file draws them, so the gate cannot judge by them. */
function isOnRobot(model: RobotModel, moving: readonly Coupling[], body: number): boolean {
  const root = lineage(model, body).at(-1);
  return moving.some(({ joint }) => lineage(model, joint.body).at(-1) === root);
}

function candidateContacts(model: RobotModel, moving: readonly Coupling[], capsules: readonly Capsule[]): Contact[] {
  const measured = new Set(moving.map(({ joint }) => joint));
  /** The joints between the world and each capsule. */
  const chains = capsules.map(({ body }) => {
    const bodies = lineage(model, body);
    return model.joints.filter((joint) => bodies.includes(joint.body));
  });
  const nameOf = (capsule: number): string => model.bodies[capsules[capsule].body].name;
  const contacts: Contact[] = [];
  chains.forEach((chain, first) => {
    if (chain.length > 0 && chain.every((joint) => measured.has(joint))) {
      contacts.push({ first, second: table, name: `${nameOf(first)} and table` });
    }
    chains.slice(0, first).forEach((other, second) => {
      const between = [...chain, ...other].filter((joint) => !(chain.includes(joint) && other.includes(joint)));
      const linksApart = new Set(between.map(({ body }) => body)).size;
      const sources = new Set(moving.filter(({ joint }) => between.includes(joint)).map(({ source }) => source));
      const excluded = model.overlapping.some((pair) => pair.includes(nameOf(first)) && pair.includes(nameOf(second)));
      // Links that only one joint moves together, such as a gripper's fingers, are meant to meet.
      if (linksApart > 1 && sources.size > 1 && between.every((joint) => measured.has(joint)) && !excluded) {
        contacts.push({ first, second, name: `${nameOf(first)} and ${nameOf(second)}` });
      }
    });
  });
  return contacts;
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

function gapMeter(
  kinematics: Kinematics,
  capsules: readonly Capsule[],
  contacts: readonly Contact[],
  tableHeight: number,
): Omit<CollisionModel, "reach"> {
  const pairs = [...new Set(contacts.map(({ name }) => name))];
  const pairOf = Int32Array.from(contacts, ({ name }) => pairs.indexOf(name));
  const radii = Float64Array.from(capsules, ({ radius }) => radius);
  const localEnds = Float64Array.from(capsules.flatMap(({ from, to }) => [...from, ...to]));
  const ends = new Float64Array(localEnds.length);
  const apart = new Float64Array(1);
  return {
    pairs,
    measureGaps(position, gaps) {
      kinematics.update(position);
      for (let end = 0; end < 2 * capsules.length; end++) {
        kinematics.place(capsules[end >> 1].body, localEnds, 3 * end, ends, 3 * end);
      }
      gaps.fill(Infinity);
      for (let index = 0; index < contacts.length; index++) {
        const { first, second } = contacts[index];
        if (second === table) {
          apart[0] = Math.min(ends[6 * first + 2], ends[6 * first + 5]) - tableHeight;
        } else {
          measureSegments(ends, 6 * first, 6 * second, apart);
          apart[0] -= radii[second];
        }
        gaps[pairOf[index]] = Math.min(gaps[pairOf[index]], apart[0] - radii[first]);
      }
    },
  };
}

/** Writes the distance between the segments at `ends[p]` and `ends[q]`. Returning it would allocate a number. */
function measureSegments(ends: Float64Array, p: number, q: number, apart: Float64Array): void {
  // The segments are P + s u and Q + t v for s and t from 0 to 1, and w is P - Q. These are their dot products.
  let uu = 0,
    uv = 0,
    vv = 0,
    uw = 0,
    vw = 0,
    ww = 0;
  for (let row = 0; row < 3; row++) {
    const u = ends[p + 3 + row] - ends[p + row];
    const v = ends[q + 3 + row] - ends[q + row];
    const w = ends[p + row] - ends[q + row];
    uu += u * u;
    uv += u * v;
    vv += v * v;
    uw += u * w;
    vw += v * w;
    ww += w * w;
  }
  // Take the lines' nearest s, then the best t for it, then the best s for that. `tiny` covers parallels and spheres.
  const tiny = 1e-18;
  const guess = clamp((uv * vw - vv * uw) / Math.max(uu * vv - uv * uv, tiny), 0, 1);
  const t = clamp((uv * guess + vw) / (vv + tiny), 0, 1);
  const s = clamp((uv * t - uw) / (uu + tiny), 0, 1);
  apart[0] = Math.sqrt(Math.max(0, ww + s * (s * uu + 2 * uw) + t * (t * vv - 2 * vw) - 2 * s * t * uv));
}
