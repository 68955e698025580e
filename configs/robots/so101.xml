<!--
  The SO-101 arm, drawn with primitives. Link lengths, masses, inertias, joint ranges and the servos' friction and
  torque are the figures that TheRobotStudio publishes in so101_new_calib.xml
  (https://github.com/TheRobotStudio/SO-ARM100, Apache-2.0), and each joint has that model's zero and direction.
  With every joint at zero the upper arm stands upright and the forearm points along x.
-->
<mujoco model="so101">
  <compiler angle="radian"/>
  <option timestep="0.008" integrator="implicitfast"/>
  <visual>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.4 0.4 0.4" specular="0 0 0"/>
  </visual>
  <statistic center="0.15 0 0.15" extent="0.8"/>

  <default>
    <joint damping="0.6" frictionloss="0.052" armature="0.028"/>
    <!-- Soft enough that the outstretched arm sags by a degree or two, as hobby servos do. -->
    <position kp="30" kv="0.6" forcerange="-3.35 3.35"/>
    <default class="printed">
      <geom type="box" material="printed" contype="0" conaffinity="0"/>
      <default class="servo">
        <geom material="servo"/>
      </default>
      <default class="horn">
        <geom type="cylinder" material="horn"/>
      </default>
    </default>
    <!-- What the gate keeps off the table and the other links: as thick as a link is in the arm's plane. Not drawn. -->
    <default class="hull">
      <geom type="capsule" group="3"/>
    </default>
  </default>

  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.93 0.95 0.98" rgb2="0.7 0.76 0.85" width="64" height="64"/>
    <texture name="table" type="2d" builtin="checker" rgb1="0.8 0.82 0.85" rgb2="0.74 0.76 0.8" width="64" height="64"/>
    <material name="table" texture="table" texrepeat="10 10" texuniform="true"/>
    <material name="printed" rgba="0.98 0.5 0.12 1"/>
    <material name="servo" rgba="0.12 0.12 0.14 1"/>
    <material name="horn" rgba="0.78 0.8 0.83 1"/>
  </asset>

  <worldbody>
    <light pos="0.4 -0.4 1.4" dir="-0.25 0.3 -1" diffuse="0.45 0.45 0.45"/>
    <camera name="front" pos="0.62 -0.68 0.52" xyaxes="0.78 0.62 0 -0.22 0.28 0.93"/>
    <geom name="table" type="plane" size="3 3 0.05" material="table"/>

    <body name="base">
      <inertial pos="0.0137 0 0.0335" mass="0.147" diaginertia="1.15e-4 1.36e-4 1.30e-4"/>
      <geom class="printed" pos="0.012 0 0.006" size="0.044 0.052 0.006"/>
      <geom class="printed" pos="-0.008 0 0.038" size="0.022 0.024 0.03"/>
      <geom class="servo" pos="0.0263 0 0.0437" size="0.0226 0.0124 0.0175"/>
      <geom class="hull" fromto="-0.005 0 0.034 0.025 0 0.034" size="0.036"/>

      <body name="shoulder" pos="0.038835 0 0.0624">
        <joint name="shoulder_pan" axis="0 0 -1" range="-1.919862 1.919862"/>
        <inertial pos="0.0308 0 0.0253" mass="0.1" diaginertia="8.38e-5 8.10e-5 2.40e-5"/>
        <geom class="horn" size="0.01 0.002"/>
        <geom class="printed" pos="0.018 0 0.007" size="0.032 0.019 0.005"/>
        <geom class="printed" pos="0.042 0 -0.016" size="0.008 0.019 0.026"/>
        <geom class="printed" pos="0.014 0 -0.044" size="0.036 0.016 0.003"/>
        <geom class="printed" pos="0.0304 0 0.022" size="0.017 0.0195 0.011"/>
        <geom class="servo" pos="0.0304 0 0.0417" size="0.0124 0.0175 0.0226"/>
        <geom class="hull" fromto="0.03 0 -0.02 0.03 0 0.048" size="0.021"/>

        <body name="upper_arm" pos="0.030399 0 0.0542">
          <joint name="shoulder_lift" axis="0 1 0" range="-1.745329 1.745329"/>
          <inertial pos="0.0084 0 0.0898" mass="0.103" diaginertia="1.47e-4 1.42e-4 4.08e-5"/>
          <geom class="horn" size="0.008" fromto="0 -0.027 0 0 0.027 0"/>
          <geom class="printed" pos="0 0.023 0.036" size="0.012 0.003 0.048"/>
          <geom class="printed" pos="0 -0.023 0.036" size="0.012 0.003 0.048"/>
          <geom class="printed" pos="0 0 0.098" size="0.012 0.0195 0.029"/>
          <geom class="printed" pos="0 0 0.072" size="0.012 0.026 0.012"/>
          <geom class="servo" pos="0.0155 0 0.1126" size="0.0226 0.0175 0.0124"/>
          <geom class="hull" fromto="0 0 0 0.003 0 0.115" size="0.018"/>

          <body name="lower_arm" pos="0.028 0 0.11257">
            <joint name="elbow_flex" axis="0 1 0" range="-1.69 1.69"/>
            <inertial pos="0.0981 0 0.0032" mass="0.104" diaginertia="2.87e-5 1.45e-4 1.60e-4"/>
            <geom class="horn" size="0.008" fromto="0 -0.027 0 0 0.027 0"/>
            <geom class="printed" pos="0.033 0.023 0" size="0.045 0.003 0.012"/>
            <geom class="printed" pos="0.033 -0.023 0" size="0.045 0.003 0.012"/>
            <geom class="printed" pos="0.068 0 0" size="0.01 0.026 0.012"/>
            <geom class="printed" pos="0.094 0 0.004" size="0.018 0.0195 0.015"/>
            <geom class="servo" pos="0.1224 0 0.0052" size="0.0226 0.0175 0.0124"/>
            <geom class="hull" fromto="0 0 0 0.1349 0 0.0052" size="0.018"/>

            <body name="wrist" pos="0.1349 0 0.0052">
              <joint name="wrist_flex" axis="0 1 0" range="-1.658063 1.658063"/>
              <inertial pos="0.0386 0.0098 0" mass="0.079" diaginertia="2.54e-5 2.10e-5 3.68e-5"/>
              <geom class="horn" size="0.008" fromto="0 -0.027 0 0 0.027 0"/>
              <geom class="printed" pos="0.008 0.023 0" size="0.02 0.003 0.012"/>
              <geom class="printed" pos="0.008 -0.023 0" size="0.02 0.003 0.012"/>
              <geom class="printed" pos="0.029 0.006 0" size="0.008 0.031 0.015"/>
              <geom class="servo" pos="0.0424 0.0123 0" size="0.0175 0.0226 0.0124"/>
              <geom class="hull" fromto="0 0 0 0.045 0.008 0" size="0.019"/>

              <body name="gripper" pos="0.0611 -0.000178 0" euler="0.04868 0 0">
                <joint name="wrist_roll" axis="-1 0 0" range="-2.743847 2.841206"/>
                <inertial pos="0.0252 0.0002 0.0002" mass="0.087" diaginertia="3.45e-5 4.34e-5 2.75e-5"/>
                <geom class="horn" size="0.01" fromto="-0.002 0 0 0.003 0 0"/>
                <geom class="printed" pos="0.007 0 0" size="0.004 0.022 0.024"/>
                <geom class="servo" pos="0.0234 0 0.0077" size="0.0124 0.0175 0.0226"/>
                <geom class="printed" pos="0.024 0 -0.02" size="0.021 0.02 0.005"/>
                <geom class="printed" pos="0.058 0 -0.018" size="0.017 0.012 0.005" euler="0 -0.14 0"/>
                <geom class="printed" pos="0.088 0 -0.0128" size="0.016 0.006 0.0035" euler="0 -0.14 0"/>
                <geom class="hull" type="sphere" pos="0.022 0 0.003" size="0.033"/>
                <geom class="hull" fromto="0.04 0 -0.018 0.094 0 -0.012" size="0.011"/>
                <site name="gripperframe" pos="0.098127 -0.000218 -0.0079" group="3"/>

                <body name="jaw" pos="0.0234 0 0.0202">
                  <joint name="gripper" axis="0 -1 0" range="-0.174533 1.745329"/>
                  <inertial pos="0.03 0 -0.0016" mass="0.012" diaginertia="1.89e-6 5.29e-6 6.61e-6"/>
                  <geom class="horn" size="0.007" fromto="0 -0.025 0 0 0.025 0"/>
                  <geom class="printed" pos="0.007 0.021 0" size="0.016 0.0025 0.009"/>
                  <geom class="printed" pos="0.007 -0.021 0" size="0.016 0.0025 0.009"/>
                  <geom class="printed" pos="0.023 0 0" size="0.005 0.0235 0.008"/>
                  <geom class="printed" pos="0.04 0 -0.003" size="0.015 0.011 0.005" euler="0 0.16 0"/>
                  <geom class="printed" pos="0.067 0 -0.008" size="0.015 0.006 0.0035" euler="0 0.16 0"/>
                  <geom class="hull" fromto="0.02 0 0 0.073 0 -0.008" size="0.01"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="base" body2="shoulder"/>
    <!-- The joints' own ranges keep these apart. -->
    <exclude body1="wrist" body2="jaw"/>
    <exclude body1="lower_arm" body2="gripper"/>
  </contact>

  <actuator>
    <position name="shoulder_pan" joint="shoulder_pan"/>
    <position name="shoulder_lift" joint="shoulder_lift"/>
    <position name="elbow_flex" joint="elbow_flex"/>
    <position name="wrist_flex" joint="wrist_flex"/>
    <position name="wrist_roll" joint="wrist_roll"/>
    <position name="gripper" joint="gripper"/>
  </actuator>
</mujoco>
