# The SO-101 at a table with a cube, at the slow rate that suits learning from few demonstrations.
name: so101
model: so101-cube.xml
rate: 10
driver: { type: mujoco }
latencySeconds: 0.25

joints:
  - { name: shoulder_pan, id: 1, position: [-1.87, 1.87], velocity: 2, acceleration: 20 }
  - { name: shoulder_lift, id: 2, position: [-1.7, 1.7], velocity: 2, acceleration: 20 }
  - { name: elbow_flex, id: 3, position: [-1.64, 1.64], velocity: 2, acceleration: 20 }
  - { name: wrist_flex, id: 4, position: [-1.6, 1.6], velocity: 2, acceleration: 20 }
  - { name: wrist_roll, id: 5, position: [-2.69, 2.79], velocity: 2, acceleration: 20 }
  - { name: gripper, id: 6, position: [-0.15, 1.69], velocity: 2, acceleration: 20, gripper: { closes: low } }

home: { shoulder_pan: 0, shoulder_lift: -0.6, elbow_flex: 0.6, wrist_flex: 0.6, wrist_roll: 0 }
# Folded, where it can rest with its torque off.
park: { shoulder_pan: 0, shoulder_lift: -1.7, elbow_flex: 1.5, wrist_flex: 1.1, wrist_roll: 0 }
