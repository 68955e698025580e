# A pendulum on a torque-controlled motor. Holding it level would take 0.32 N m, so it has to swing to get up.
name: pendulum
model: pendulum.xml
rate: 25
driver: { type: mujoco }
latencySeconds: 0.04

joints:
  - name: hinge
    mode: effort
    position: continuous
    velocity: 18 # A fall from upright reaches 11.3 rad/s.
    acceleration: 14 # What full effort gives against its inertia of 0.01 kg m², with a margin.
    effort: 0.15
    effortRate: 5
