<!-- A 1.2 kg base on two driven wheels, 20 cm apart, and a skid at each end. It faces along x. -->
<mujoco model="rover">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>
  <visual>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.4 0.4 0.4" specular="0 0 0"/>
  </visual>
  <default>
    <joint axis="0 1 0" damping="0.001" armature="0.001"/>
    <velocity kv="0.2" forcerange="-0.6 0.6"/>
    <default class="skid">
      <geom type="sphere" size="0.012" mass="0.01" condim="1" priority="1" rgba="0.78 0.8 0.83 1"/>
    </default>
    <default class="tyre">
      <geom type="ellipsoid" size="0.04 0.012 0.04" mass="0.08" rgba="0.12 0.12 0.14 1"/>
    </default>
  </default>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.93 0.95 0.98" rgb2="0.7 0.76 0.85" width="64" height="64"/>
    <texture name="floor" type="2d" builtin="checker" rgb1="0.8 0.82 0.85" rgb2="0.74 0.76 0.8" width="64" height="64"/>
    <material name="floor" texture="floor" texrepeat="4 4" texuniform="true"/>
  </asset>
  <worldbody>
    <light pos="1 -1 4" dir="-0.25 0.25 -1" diffuse="0.45 0.45 0.45"/>
    <camera name="above" pos="0 -2.6 2.8" xyaxes="1 0 0 0 0.77 0.64"/>
    <geom type="plane" size="10 10 0.05" material="floor"/>
    <body name="chassis" pos="0 0 0.04">
      <freejoint/>
      <geom type="box" size="0.1 0.08 0.02" mass="1" rgba="0.98 0.5 0.12 1"/>
      <geom type="cylinder" pos="0.06 0 0.03" size="0.025 0.01" mass="0.02" rgba="0.12 0.12 0.14 1"/>
      <geom class="skid" pos="0.085 0 -0.0275"/>
      <geom class="skid" pos="-0.085 0 -0.0275"/>
      <body name="left_wheel" pos="0 0.1 0">
        <joint name="left_wheel"/>
        <geom class="tyre"/>
      </body>
      <body name="right_wheel" pos="0 -0.1 0">
        <joint name="right_wheel"/>
        <geom class="tyre"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <velocity name="left_wheel" joint="left_wheel"/>
    <velocity name="right_wheel" joint="right_wheel"/>
  </actuator>
</mujoco>
