# Push a cube to a goal on the table. The only reward is for getting it there.
name: push
seconds: 6
tip: gripperframe
action:
  type: tip
  joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex]
  speed: 20 cm/s
  height: 2.4 cm
  under: wrist
  region: { x: [13 cm, 31 cm], y: [-15 cm, 15 cm] }
start:
  shoulder_pan: [-0.4, 0.4]
  shoulder_lift: -0.73
  elbow_flex: 1.037
  wrist_flex: 1.217
  wrist_roll: 0
  gripper: -0.15
goal:
  type: object
  object: cube
  region: { x: [18 cm, 26 cm], y: [-8 cm, 8 cm] }
  apart: 8 cm
observe:
  - tip
  - { of: tip, change: true }
  - objectOffset
  - objectAlignment
  - goalOffset
  - goalDirection
  - { of: objectHeading, symmetry: 4 }
reward:
  - { of: goalOffset, shape: within, scale: 2.5 cm, weight: 1 }
end:
  - { of: goalOffset, below: 2.5 cm }
success:
  - { of: goalOffset, below: 2.5 cm }
