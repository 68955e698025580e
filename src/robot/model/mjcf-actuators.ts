import type { JointMode, Range } from "../../core/limits.js";
import type { Actuator } from "./model.js";
import { childrenNamed, number, numbers, refuse, type XmlElement } from "./xml.js";

/** The range in attribute `name`, unless its switch turns it off or it is MuJoCo's "0 0" for none. */
export function limitedRange(element: XmlElement, name: string, limitedSwitch: string, factor = 1): Range | null {
  const [low, high] = numbers(element, name, 2) ?? [0, 0];
  if (element.attributes[limitedSwitch] === "false" || (low === 0 && high === 0)) return null;
  if (low >= high) refuse(element, `${name} is "${low} ${high}", but the lower limit must come first.`);
  return factor < 0 ? [high * factor, low * factor] : [low * factor, high * factor];
}

/** What a shortcut such as `<position>` sets of the general actuator that it stands for, less any damping of a position. */
export function asGeneral(element: XmlElement): Record<string, string> {
  const plain = { dyntype: "none", gaintype: "fixed", biastype: "affine" };
  const gainIn = (name: string): number => number(element, name) ?? numbers(element, "gainprm", 1, 10)?.[0] ?? 1;
  switch (element.tag) {
    case "general":
      return {};
    case "motor":
      return { ...plain, gainprm: "1", biastype: "none", biasprm: "0" };
    case "position":
      return { ...plain, gainprm: `${gainIn("kp")}`, biasprm: `0 ${-gainIn("kp")}` };
    case "velocity":
      return { ...plain, gainprm: `${gainIn("kv")}`, biasprm: `0 0 ${-gainIn("kv")}` };
    default:
      return { gaintype: element.tag };
  }
}

/** What an actuator's control means, if it is a plain position, velocity or effort. */
function controlOf(element: XmlElement, gear: number): { mode: JointMode; controlPerUnit: number } | null {
  const { biastype = "none", gaintype = "fixed", dyntype = "none" } = element.attributes;
  if (gaintype !== "fixed" || !/^(none|filter)/.test(dyntype)) return null;
  const [gain] = numbers(element, "gainprm", 1, 10) ?? [1];
  if (gain === 0) return null;
  const [, stiffness = 0, damping = 0] = (biastype === "affine" && numbers(element, "biasprm", 1, 10)) || [];
  if (stiffness !== 0) return { mode: "position", controlPerUnit: gear * (-stiffness / gain) };
  if (damping !== 0) return { mode: "velocity", controlPerUnit: gear * (-damping / gain) };
  return { mode: "effort", controlPerUnit: 1 / (gear * gain) };
}

/** The joint that an actuator or its like acts on. For a hinge or a slide, `jointinparent` means the same. */
export function drivenJoint({ attributes }: XmlElement): string | undefined {
  return attributes.joint ?? attributes.jointinparent;
}

/** The groups of actuators that give no force, as in a model that has one set for each mode of control. */
export function disabledGroups(root: XmlElement): number[] {
  return childrenNamed(root, "option").flatMap((option) => numbers(option, "actuatorgroupdisable", 1, 31) ?? []);
}

/** A plain position servo's `inheritrange` scales the joint's range about its middle, and ignores the gear. */
function withInheritedRange(servo: XmlElement, jointRange: Range | null): XmlElement {
  const share = number(servo, "inheritrange") ?? 0;
  if (!jointRange || share <= 0) return servo;
  const inset = ((1 - share) * (jointRange[1] - jointRange[0])) / 2;
  return {
    ...servo,
    attributes: { ...servo.attributes, ctrlrange: `${jointRange[0] + inset} ${jointRange[1] - inset}` },
  };
}

/** An actuator with its defaults filled in, and the ranges of effort that it keeps to at the joint. */
export function readActuator(
  element: XmlElement,
  index: number,
  jointRange: Range | null,
): { actuator: Actuator; efforts: Range[] } | null {
  const [gear] = numbers(element, "gear", 1, 6) ?? [1];
  const control = controlOf(element, gear);
  if (!control) return null;
  const isServo = control.mode === "position" && control.controlPerUnit === gear;
  const ranged = isServo ? withInheritedRange(element, jointRange) : element;
  const commandRange = limitedRange(ranged, "ctrlrange", "ctrllimited", 1 / control.controlPerUnit);
  const efforts = [
    limitedRange(element, "forcerange", "forcelimited", gear),
    control.mode === "effort" && commandRange,
  ];
  return { actuator: { index, gear, ...control, commandRange }, efforts: efforts.filter((range) => !!range) };
}
