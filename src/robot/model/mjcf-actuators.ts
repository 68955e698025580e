import type { JointMode, Range } from "../../core/limits.js";
import type { Actuator } from "./model.js";
import { numbers, refuse, type XmlElement } from "./xml.js";

/** The range in attribute `name`, unless its switch turns it off or it is MuJoCo's "0 0" for none. */
export function limitedRange(element: XmlElement, name: string, limitedSwitch: string, factor = 1): Range | null {
  const [low, high] = numbers(element, name, 2) ?? [0, 0];
  if (element.attributes[limitedSwitch] === "false" || (low === 0 && high === 0)) return null;
  if (low >= high) refuse(element, `${name} is "${low} ${high}", but the lower limit must come first.`);
  return factor < 0 ? [high * factor, low * factor] : [low * factor, high * factor];
}

/** What an actuator's control means, if it is a plain position, velocity or effort. */
function controlOf(element: XmlElement, gear: number): { mode: JointMode; controlPerUnit: number } | null {
  const { shortcut = "general", biastype = "none", gaintype = "fixed", dyntype = "none" } = element.attributes;
  if (shortcut === "position" || shortcut === "velocity") return { mode: shortcut, controlPerUnit: gear };
  if (shortcut === "motor") return { mode: "effort", controlPerUnit: 1 / gear };
  if (shortcut !== "general" || gaintype !== "fixed" || !/^(none|filter)/.test(dyntype)) return null;
  const [gain] = numbers(element, "gainprm", 1, 10) ?? [1];
  const [, stiffness = 0, damping = 0] = (biastype === "affine" && numbers(element, "biasprm", 1, 10)) || [];
  if (stiffness !== 0) return { mode: "position", controlPerUnit: (-gear * stiffness) / gain };
  if (damping !== 0) return { mode: "velocity", controlPerUnit: (-gear * damping) / gain };
  return { mode: "effort", controlPerUnit: 1 / (gear * gain) };
}

/** The joint that an actuator or its like acts on. For a hinge or a slide, `jointinparent` means the same. */
export function drivenJoint({ attributes }: XmlElement): string | undefined {
  return attributes.joint ?? attributes.jointinparent;
}

/** An actuator with its defaults filled in, and the ranges of effort that it keeps to at the joint. */
export function readActuator(element: XmlElement, index: number): { actuator: Actuator; efforts: Range[] } | null {
  const [gear] = numbers(element, "gear", 1, 6) ?? [1];
  const control = controlOf(element, gear);
  if (!control) return null;
  const commandRange = limitedRange(element, "ctrlrange", "ctrllimited", 1 / control.controlPerUnit);
  const efforts = [
    limitedRange(element, "forcerange", "forcelimited", gear),
    control.mode === "effort" && commandRange,
  ];
  return { actuator: { index, gear, ...control, commandRange }, efforts: efforts.filter((range) => !!range) };
}
