import { parseSettings } from "../../../adapters/ros/settings.js";
import { suggest } from "../../config/nearest.js";
import type { Driver } from "../../core/driver.js";
import type { CameraSettings } from "../../robot/description/cameras.js";
import type { RobotFile } from "../../robot/description/robot-file.js";
import { descendants, element, formatXml, parseXml, prune } from "../../robot/model/xml.js";
import { SimulatedDriver } from "../../robot/simulated/simulated-driver.js";

type Settings<Type> = Extract<CameraSettings, { type: Type }>;

/** All that another thread needs to open a camera. */
export type CameraPlan = { readonly name: string } & (
  | Settings<"v4l2">
  | (Settings<"ros"> & { readonly url: string })
  | (Settings<"mujoco"> & { readonly xml: string; readonly pose: Float64Array; readonly python: string | undefined })
);

/** Checks a robot file's cameras against its driver. */
export function planCameras(robot: RobotFile, driver: Driver, python: string | undefined): CameraPlan[] {
  return Object.entries(robot.cameras).map(([name, settings]): CameraPlan => {
    const written = robot.config.at("cameras", name);
    if (settings.type === "v4l2") return { name, ...settings };
    if (settings.type === "ros") {
      const url = settings.url ?? (driver.spec.type === "ros" ? parseSettings(robot).url : undefined);
      if (url === undefined) throw written.error('it needs the "url" of rosbridge, since the driver is not ros.');
      return { name, ...settings, url };
    }
    if (!(driver instanceof SimulatedDriver)) throw written.error("a mujoco camera needs the mujoco driver.");

    // The simulator draws through a model's first camera, at the model's own size.
    const root = parseXml(driver.sceneXml, "the scene");
    const { camera, size } = settings;
    const known = descendants(root).flatMap(({ tag, attributes }) => (tag === "camera" && attributes.name) || []);
    if (camera !== undefined) {
      if (!known.includes(camera))
        throw written.error(`the model has no camera "${camera}". ${suggest(camera, known)}`);
      for (const world of root.children.filter(({ tag }) => tag === "worldbody")) {
        prune(world, ({ tag, attributes }) => tag === "camera" && attributes.name !== camera);
      }
    }
    root.children.push(element("visual", {}, [element("global", { offwidth: size[0], offheight: size[1] })]));
    return { name, ...settings, xml: formatXml(root), pose: driver.sharedPose, python };
  });
}
