# A small two-wheel base whose motors are told a speed.
name: rover
model: rover.xml
rate: 20
driver: { type: mujoco }
latencySeconds: 0.15

joints:
  - { name: left_wheel, mode: velocity, position: continuous, velocity: 12, acceleration: 30 }
  - { name: right_wheel, mode: velocity, position: continuous, velocity: 12, acceleration: 30 }

base:
  drive: { kind: wheels, left: left_wheel, right: right_wheel, wheelRadius: 4 cm, wheelSeparation: 20 cm }
  linearVelocity: 0.45
  linearAcceleration: 1
  angularVelocity: 2.5
  angularAcceleration: 8
