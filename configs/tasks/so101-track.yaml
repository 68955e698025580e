# Keep the gripper's tip on a goal that moves, in front of the arm.
name: track
seconds: 5
tip: gripperframe
action:
  joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex]
start:
  shoulder_pan: [-1, 1]
  shoulder_lift: [-1.2, 0.6]
  elbow_flex: [-0.6, 1.2]
  wrist_flex: [-0.6, 1.2]
goal:
  type: path
  region: { x: [10 cm, 1 m], z: [5 cm, 1 m] }
observe:
  - position
  - commandRate
  - lag
  - { of: goal, frame: shoulder }
  - { of: goal, change: true, limit: 0.5 m/s }
  - { of: goalOffset, frame: shoulder }
  - { of: goalOffset, frame: shoulder, limit: 5 cm }
  - goalPull
  - { of: goalPull, limit: 0.2 }
reward:
  - { of: goalOffset, weight: -1 }
  - { of: goalOffset, shape: near, scale: 3 cm, weight: 1 }
  - { of: action, shape: square, weight: -0.05 }
  - { of: gateCut, shape: square, weight: -0.2 }
success:
  - { of: goalOffset, below: 2 cm }
