<!-- A 100 g weight on a light 30 cm rod, on a motor. At zero it hangs straight down. -->
<mujoco model="pendulum">
  <compiler angle="radian"/>
  <option timestep="0.005"/>
  <visual>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.4 0.4 0.4" specular="0 0 0"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0"/>
  </default>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.93 0.95 0.98" rgb2="0.7 0.76 0.85" width="64" height="64"/>
  </asset>
  <worldbody>
    <light pos="0.5 -1 1.5" dir="-0.3 0.6 -1" diffuse="0.45 0.45 0.45"/>
    <camera name="front" pos="0.2 -1.2 0.5" xyaxes="1 0.17 0 0 0.08 1"/>
    <geom type="plane" size="3 3 0.05" rgba="0.8 0.82 0.85 1"/>
    <geom type="box" pos="0 0.07 0.2" size="0.015 0.015 0.2" rgba="0.5 0.52 0.56 1"/>
    <geom type="cylinder" fromto="0 0.015 0.4 0 0.09 0.4" size="0.028" rgba="0.12 0.12 0.14 1"/>
    <body name="rod" pos="0 0 0.4">
      <joint name="hinge" axis="0 1 0" damping="0.001" armature="0.0005"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.3" size="0.006" mass="0.02" rgba="0.78 0.8 0.83 1"/>
      <geom type="sphere" pos="0 0 -0.3" size="0.025" mass="0.1" rgba="0.98 0.5 0.12 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="hinge" joint="hinge" ctrlrange="-0.2 0.2"/>
  </actuator>
</mujoco>
