import { add, axes, cross, fromEuler, multiply, normalized, origin, rotate } from "./geometry.js";
import { turnAbout, turnBetween, unit, upright, vectorAt } from "./geometry.js";
import { asGeneral } from "./mjcf-actuators.js";
import type { Quaternion, Vector } from "./model.js";
import { childrenNamed, number, numbers, refuse, section, settings, type XmlElement } from "./xml.js";

type Attributes = Readonly<Record<string, string>>;

const orientationForms = ["quat", "euler", "axisangle", "xyaxes", "zaxis"];
const actuatorTags = "general motor position velocity intvelocity damper cylinder muscle adhesion dcmotor pid".split(
  " ",
);
/** MuJoCo fills the rest of a short list from the default's. */
const partialLists = ["size", "gear", "gainprm", "biasprm"];

/** What an MJCF element's meaning depends on besides itself: the compiler's settings, default classes and contact pairs. */
export class MjcfContext {
  readonly radiansPerUnit: number;
  readonly #eulerSequence: string;
  /** By class, then by kind of element. */
  readonly #defaults = new Map<string, Map<string, Attributes>>([["main", new Map()]]);
  /** The geoms that a `<pair>` makes collide, whatever their own flags say. */
  readonly #paired: ReadonlySet<string>;

  constructor(root: XmlElement) {
    const { angle = "degree", eulerseq = "xyz", coordinate = "local" } = settings(root, "compiler");
    const [compiler] = childrenNamed(root, "compiler");
    if (angle !== "degree" && angle !== "radian") refuse(compiler, `angle is "${angle}", not "degree" or "radian".`);
    if (!/^[xyz]{3}$/i.test(eulerseq)) refuse(compiler, `eulerseq is "${eulerseq}", not three of x, y and z.`);
    if (coordinate !== "local") refuse(compiler, "global coordinates are not supported, by MuJoCo either.");
    this.radiansPerUnit = angle === "degree" ? Math.PI / 180 : 1;
    this.#eulerSequence = eulerseq;
    for (const defaults of childrenNamed(root, "default")) this.#readClass(defaults, "main");
    const pairs = section(root, "contact").filter(({ tag }) => tag === "pair");
    this.#paired = new Set(pairs.flatMap(({ attributes }) => [attributes.geom1 ?? [], attributes.geom2 ?? []].flat()));
  }

  #readClass(defaults: XmlElement, parent: string): void {
    const name = defaults.attributes.class ?? "main";
    const byKind = new Map(this.#defaults.get(parent));
    for (const child of defaults.children) byKind.set(kindOf(child), inherit(child, byKind.get(kindOf(child))));
    this.#defaults.set(name, byKind);
    for (const child of childrenNamed(defaults, "default")) this.#readClass(child, name);
  }

  /** The element with its class's attributes filled in. An actuator also gains those of a `<general>`. */
  withDefaults(element: XmlElement, inheritedClass = "main"): XmlElement {
    const name = element.attributes.class ?? inheritedClass;
    const byKind = this.#defaults.get(name) ?? refuse(element, `there is no default class "${name}".`);
    return { ...element, attributes: inherit(element, byKind.get(kindOf(element))) };
  }

  /** Takes a geom with its defaults filled in. */
  collides(geom: XmlElement): boolean {
    return number(geom, "contype") !== 0 || number(geom, "conaffinity") !== 0 || this.#paired.has(geom.attributes.name);
  }

  position(element: XmlElement): Vector {
    return vectorAt(numbers(element, "pos", 3) ?? origin);
  }

  orientation(element: XmlElement): Quaternion {
    const orientation = this.#readOrientation(element);
    return orientation.every(Number.isFinite) ? orientation : refuse(element, "its orientation has no direction.");
  }

  #readOrientation(element: XmlElement): Quaternion {
    const euler = numbers(element, "euler", 3)?.map((angle) => angle * this.radiansPerUnit);
    if (euler) return fromEuler(euler, this.#eulerSequence);
    const axisAngle = numbers(element, "axisangle", 4);
    if (axisAngle) return turnAbout(vectorAt(axisAngle), axisAngle[3] * this.radiansPerUnit);
    const zAxis = numbers(element, "zaxis", 3);
    if (zAxis) return turnBetween(axes.z, unit(vectorAt(zAxis)), axes.x);
    const xyAxes = numbers(element, "xyaxes", 6);
    if (!xyAxes) return normalized(numbers(element, "quat", 4) ?? upright);
    const z = unit(cross(vectorAt(xyAxes), vectorAt(xyAxes, 3)));
    const tilt = turnBetween(axes.z, z, axes.x);
    return multiply(turnBetween(rotate(tilt, axes.x), unit(vectorAt(xyAxes)), z), tilt);
  }

  /** A point given in the element's own frame, in the frame of its parent. */
  place(element: XmlElement, point: Vector): Vector {
    return add(this.position(element), rotate(this.orientation(element), point));
  }
}

/** All kinds of actuator share one default. */
function kindOf({ tag }: XmlElement): string {
  return actuatorTags.includes(tag) ? "actuator" : tag;
}

function inherit(element: XmlElement, inherited: Attributes = {}): Record<string, string> {
  const own = element.attributes;
  const merged = { ...inherited };
  if (orientationForms.some((form) => form in own)) for (const form of orientationForms) delete merged[form];
  Object.assign(merged, own);
  for (const name of partialLists.filter((list) => list in own && list in inherited)) {
    const values = own[name].trim().split(/\s+/);
    merged[name] = [...values, ...inherited[name].trim().split(/\s+/).slice(values.length)].join(" ");
  }
  if (kindOf(element) !== "actuator") return merged;
  // A class's `kp` and `kv` are in its gain by now.
  const { kp: _kp, kv: _kv, ...general } = { ...merged, ...asGeneral({ ...element, attributes: merged }) };
  return general;
}
