// A misspelt `range` or `origin` would read as one left out, and so give wrong limits or kinematics without a word.
import { misspellingOf } from "../../config/nearest.js";
import { refuse, type XmlElement } from "./xml.js";

/** For each kind of element that Reins reads, the names of its attributes and children. */
type Vocabulary = Readonly<Record<string, string>>;

const placement = "name class pos quat axisangle xyaxes zaxis euler";
const contents = "childclass body frame joint freejoint inertial geom site camera light plugin attach replicate";
const actuator =
  "name class group joint site gear user ctrllimited forcelimited actlimited ctrlrange forcerange actrange";

const mjcf: Vocabulary = {
  compiler: "angle eulerseq meshdir assetdir texturedir strippath autolimits coordinate",
  body: `${placement} ${contents} mocap gravcomp sleep simple user composite flexcomp`,
  joint:
    "name class type group pos axis ref limited range margin user coef joint joint1 joint2 actuatorfrcrange actuatorfrclimited",
  site: `${placement} type size fromto group rgba user mesh site`,
  geom: `${placement} type size fromto group rgba user mesh mass gap condim contype conaffinity`,
  ...Object.fromEntries(["motor", "position", "velocity", "general"].map((tag) => [tag, actuator])),
};

const urdf: Vocabulary = {
  link: "name inertial visual collision",
  joint: "name type origin parent child axis limit dynamics mimic safety_controller calibration",
  collision: "name origin geometry",
  inertial: "origin mass inertia",
  origin: "xyz rpy",
  axis: "xyz",
  limit: "lower upper effort velocity acceleration deceleration jerk",
  mimic: "joint multiplier offset",
  safety_controller: "soft_lower_limit soft_upper_limit k_position k_velocity",
  mesh: "filename scale",
};

/** Both formats keep growing, and tools add to them, so only a name that is a slip away from a known one is refused. */
export function checkSpelling(root: XmlElement): void {
  const vocabulary = new Map(
    Object.entries(root.tag === "robot" ? urdf : mjcf).map(([tag, names]) => [tag, names.split(" ")]),
  );
  function check(owner: XmlElement, name: string, writtenIn: XmlElement): void {
    const known = vocabulary.get(owner.tag);
    if (!known || known.includes(name)) return;
    const meant = known.find((word) => misspellingOf(word, { [name]: true }));
    if (meant) refuse(writtenIn, `"${name}" is not known here. Did you mean "${meant}"?`);
  }
  function visit(owner: XmlElement): void {
    for (const name of Object.keys(owner.attributes)) check(owner, name, owner);
    for (const child of owner.children) {
      check(owner, child.tag, child);
      visit(child);
    }
  }
  // The rest of a URDF belongs to other tools, such as Gazebo.
  root.children.filter(({ tag }) => root.tag !== "robot" || tag === "link" || tag === "joint").forEach(visit);
}
