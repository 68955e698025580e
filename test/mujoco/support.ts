import { onTestFinished } from "vitest";
import { openGymnasium } from "../../adapters/mujoco/index.js";
import { packagePath } from "../../src/core/package.js";

export const fixtures = packagePath("test/fixtures/mujoco");

/** Opens an environment until the test ends. `lines` collects what it reports. */
export async function open(id, options = {}, settings = {}) {
  const lines = [];
  const environment = await openGymnasium(
    { kind: "gymnasium", id, options },
    { copies: 1, moduleFolder: fixtures, report: (line) => lines.push(line), ...settings },
  );
  onTestFinished(() => environment.close());
  return Object.assign(environment, { lines });
}

export const act = (environment, ...actions) => environment.step(Float32Array.from(actions));

/** A hinge about the vertical, so gravity plays no part, with an inertia of 0.5 kg·m². */
export const turntable = {
  xml: `<mujoco>
    <compiler angle="radian"/>
    <option timestep="0.01"/>
    <actuator><motor name="drive" joint="turn" ctrlrange="-2 2"/></actuator>
    <worldbody>
      <light pos="0 0 3"/>
      <camera pos="0 0 2"/>
      <body name="table">
        <joint name="turn" range="-3 3"/>
        <inertial pos="0 0 0" mass="1" diaginertia="0.5 0.5 0.5"/>
      </body>
      <body name="goal" mocap="true"><geom size="0.1" rgba="1 0 0 1" contype="0" conaffinity="0"/></body>
    </worldbody>
    <sensor><jointpos name="angle" joint="turn"/><framepos name="goal" objtype="xbody" objname="goal"/></sensor>
  </mujoco>`,
};
