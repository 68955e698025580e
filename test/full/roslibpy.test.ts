import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { pythonWith } from "../../scripts/python-tools.mjs";
import { packagePath } from "../../src/core/package.js";
import { eventually } from "../ros/support.js";
import { startReins } from "../support/cli.js";

const script = `
import json, sys, time, roslibpy
ros = roslibpy.Ros("127.0.0.1", int(sys.argv[1]))
ros.run(60)
state, heard = {}, []
roslibpy.Topic(ros, "/joint_states", "sensor_msgs/JointState").subscribe(
    lambda message: state.update(zip(message["name"], message["position"])))
roslibpy.Topic(ros, "/chatter", "std_msgs/String", latch=True).publish({"data": "hello"})
roslibpy.Topic(ros, "/chatter", "std_msgs/String").subscribe(heard.append)
commands = roslibpy.Topic(ros, "/forward_position_controller/commands", "std_msgs/Float64MultiArray")
commands.publish({"data": [1]})
commands.publish({"data": [0.4, -0.6, 0.6, 0.6, 0, 0]})
while abs(state.get("shoulder_pan", 0) - 0.4) > 0.01 or not heard:
    time.sleep(0.01)
print(json.dumps({"joints": list(state), "heard": heard, "type": ros.get_topic_type("/joint_states")}))
ros.terminate()
`;

test("roslibpy reads and moves the arm that reins sim serves", async () => {
  const python = await pythonWith("roslibpy");
  const sim = startReins(["sim", "--robot", packagePath("configs/robots/so101.yaml"), "--as", "ros", "--json"]);
  onTestFinished(() => void sim.child.kill());
  const { driver } = await eventually(() => JSON.parse(sim.output.stdout));
  const { stdout } = await promisify(execFile)(python, ["-c", script, new URL(driver.url).port], { timeout: 60_000 });
  expect(JSON.parse(stdout)).toEqual({
    joints: ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"],
    heard: [{ data: "hello" }],
    type: "sensor_msgs/msg/JointState",
  });
  sim.child.kill();
  expect(await sim.finished).toMatchObject({ status: 0, stderr: expect.stringMatching(/each of its 6 joints/) });
}, 300_000);
