// A robot behind rosbridge that answers each command with its state, so that both flow at the client's rate.
import { timeMessage, types } from "../../dist/adapters/ros/messages.js";
import { VirtualBridge } from "../../dist/adapters/ros/virtual/bridge.js";

const { joints: name, topic } = JSON.parse(process.argv[2]);
const bridge = await VirtualBridge.open(0, 2);
let position = name.map(() => 0);

function publish() {
  const header = { stamp: timeMessage((performance.timeOrigin + performance.now()) / 1000, 2), frame_id: "" };
  const noise = () => name.map(() => (Math.random() - 0.5) / 10);
  bridge.publish("/joint_states", { header, name, position, velocity: noise(), effort: noise() });
  idle.refresh();
}

const idle = setTimeout(publish, 20);
bridge.topic("/joint_states", types.jointState);
bridge.topic(topic, types.floats).listener = {
  node: "/robot",
  receive({ data }) {
    position = data;
    publish();
  },
};
process.on("disconnect", () => process.exit());
process.send(bridge.url);
