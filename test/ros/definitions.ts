import { parse } from "@foxglove/rosmsg";
import common from "@foxglove/rosmsg-msgs-common";
import * as ros1 from "@foxglove/rosmsg-serialization";
import * as ros2 from "@foxglove/rosmsg2-serialization";
import { expect } from "vitest";

// Foxglove's collection has no control_msgs, so these give the fields of its gripper messages and actions.
const gripper = {
  "control_msgs/GripperCommand": "float64 position\nfloat64 max_effort",
  "control_msgs/action/GripperCommand": "control_msgs/GripperCommand command",
  "control_msgs/action/ParallelGripperCommand": "sensor_msgs/JointState command",
  "control_msgs/GripperCommandGoal": "control_msgs/GripperCommand command",
  "control_msgs/GripperCommandActionGoal":
    "std_msgs/Header header\nactionlib_msgs/GoalID goal_id\ncontrol_msgs/GripperCommandGoal goal",
};

function definitionsOf(type, version) {
  const known = version === 1 ? common.ros1 : common.ros2jazzy;
  const own = Object.hasOwn(gripper, type) && parse(gripper[type], { skipTypeFixup: true })[0];
  const root = own ? { ...own, name: type } : known[type];
  expect(root, `ROS ${version} has no ${type}`).toBeDefined();
  const parts = root.definitions.filter(({ isComplex }) => isComplex);
  return [root, ...parts.flatMap((part) => definitionsOf(part.type, version))];
}

/** Foxglove spells a time `sec` and `nsec`. Only the version's own spelling becomes that, and the other is refused. */
function respelt(message, version) {
  const [own, other] =
    version === 1 ? [{ secs: "sec", nsecs: "nsec" }, /"(nano)?sec":/] : [{ nanosec: "nsec" }, /secs":/];
  const text = JSON.stringify(message);
  expect(text).not.toMatch(other);
  return JSON.parse(text.replace(/"(\w+)":/g, (_, key) => `"${own[key] ?? key}":`));
}

/** Has Foxglove's library serialise a message and read it back. A field of a wrong name or type does not survive. */
export function expectValid(type, message, version) {
  const { MessageReader, MessageWriter } = version === 1 ? ros1 : ros2;
  const definitions = [...new Map(definitionsOf(type, version).map((it) => [it.name, it])).values()];
  const sent = respelt(message, version);
  const bytes = new MessageWriter(definitions).writeMessage(withDefaults(sent, definitions[0], definitions));
  const read = new MessageReader(definitions, { timeType: "sec,nsec" }).readMessage(bytes);
  const plain = JSON.stringify(read, (_, value) => (ArrayBuffer.isView(value) ? Array.from(value) : value));
  expect(JSON.parse(plain), type).toMatchObject(sent);
}

/** rosbridge fills in what is left out. */
function withDefaults(message, { definitions: fields }, all) {
  const filled = ({ type, isComplex }, value) => {
    if (isComplex)
      return withDefaults(
        value ?? {},
        all.find(({ name }) => name === type),
        all,
      );
    return value ?? { string: "", time: { sec: 0, nsec: 0 }, duration: { sec: 0, nsec: 0 } }[type] ?? 0;
  };
  const entries = fields.map((it) => {
    const value = message[it.name];
    if (!it.isArray) return [it.name, filled(it, value)];
    return [it.name, Array.from(value ?? { length: it.arrayLength ?? 0 }, (item) => filled(it, item))];
  });
  return Object.fromEntries(entries);
}
