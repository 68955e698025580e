import { field, lastPartOf, parentOf, types } from "../messages.js";
import type { CommandSettings, RosSettings } from "../settings.js";
import type { VirtualBridge } from "./bridge.js";
import type { VirtualController } from "./controllers.js";

function pluginOf(command: CommandSettings): string {
  const { kind, mode } = command;
  if (kind === "trajectory") return "joint_trajectory_controller/JointTrajectoryController";
  if (kind === "gripper") {
    return `${command.parallel ? "parallel_gripper_action_controller" : "position_controllers"}/GripperActionController`;
  }
  if (kind === "twist" || kind === "twistStamped") return "diff_drive_controller/DiffDriveController";
  return `${mode}_controllers/JointGroup${mode[0].toUpperCase()}${mode.slice(1)}Controller`;
}

function parametersOf({ command, timeoutSeconds }: VirtualController, { limits }: RosSettings): object {
  if (command.kind === "gripper") return { joint: command.joints[0] };
  if ("joints" in command) return { joints: command.joints };
  const { drive, linearVelocity, linearAcceleration, angularVelocity, angularAcceleration } = limits.base!;
  return {
    cmd_vel_timeout: timeoutSeconds,
    linear: { x: { max_velocity: linearVelocity, max_acceleration: linearAcceleration } },
    angular: { z: { max_velocity: angularVelocity, max_acceleration: angularAcceleration } },
    ...(drive.kind === "wheels" && {
      left_wheel_names: [drive.left],
      right_wheel_names: [drive.right],
      wheel_radius: drive.wheelRadius,
      wheel_separation: drive.wheelSeparation,
    }),
  };
}

/** Answers for rosapi and the controller managers. `urdf` is the robot's description, if it has one. */
export function serveGraph(
  bridge: VirtualBridge,
  settings: RosSettings,
  controllers: readonly VirtualController[],
  urdf: string | undefined,
): void {
  const { services, topics, version } = bridge;
  const description = `${settings.namespace}/robot_description`;
  if (urdf && version === 2) bridge.topic(description, types.string).latched = { data: urdf };

  const topicIn = (request: unknown) => topics.get(String(field(request, "topic")));
  const spell = (type = ""): string => (version === 2 ? type.replace("/", "/msg/") : type);
  const parameter = (name: string): unknown => {
    if (name === description) return urdf;
    const owner = controllers.find(({ node }) => name.startsWith(node + (version === 2 ? ":" : "/")));
    const path = owner && name.slice(owner.node.length + 1).split(/[./]/);
    return path?.reduce<unknown>(field, parametersOf(owner!, settings));
  };
  services
    .set("/rosapi/topics", () => ({
      topics: [...topics.keys()],
      types: Array.from(topics.values(), ({ type }) => spell(type)),
    }))
    .set("/rosapi/topic_type", (request) => ({ type: spell(topicIn(request)?.type) }))
    .set("/rosapi/services", () => ({ services: [...services.keys()] }))
    .set("/rosapi/action_servers", () => ({ action_servers: [...bridge.actions.keys()] }))
    .set("/rosapi/get_param", (request) => ({
      value: JSON.stringify(parameter(String(field(request, "name"))) ?? null),
    }))
    .set("/rosapi/subscribers", (request) => {
      const topic = topicIn(request);
      return { subscribers: [topic?.listener?.node, topic?.watchers.size && "/rosbridge_websocket"].filter(Boolean) };
    });

  const [active, inactive] = version === 2 ? ["active", "inactive"] : ["running", "stopped"];
  for (const namespace of controllers.map(({ node }) => parentOf(node))) {
    services.set(`${namespace}/controller_manager/list_controllers`, () => ({
      controller: controllers
        .filter(({ node }) => parentOf(node) === namespace)
        .map(({ node, command, isActive }) => ({
          name: lastPartOf(node),
          state: isActive ? active : inactive,
          type: pluginOf(command),
        })),
    }));
  }
}
