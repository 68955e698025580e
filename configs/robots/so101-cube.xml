<!-- The SO-101 with a 4 cm cube on its table. -->
<mujoco model="so101-cube">
  <include file="so101.xml"/>
  <option timestep="0.01"/>
  <worldbody>
    <body name="cube" pos="0.22 0.06 0.02">
      <freejoint/>
      <geom name="cube" type="box" size="0.02 0.02 0.02" mass="0.04" friction="0.4" priority="1" rgba="0.2 0.45 0.9 1"/>
    </body>
  </worldbody>
</mujoco>
