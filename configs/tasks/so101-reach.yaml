# Bring the gripper's tip to a goal anywhere above the table, from any pose, and keep it still there.
name: reach
seconds: 3.2
tip: gripperframe
action:
  joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex]
goal:
  type: point
  region: { z: [3 cm, 1 m] }
observe:
  - position
  - commandRate
  - lag
  - goal
  - { of: goal, frame: shoulder }
  - { of: goalOffset, frame: shoulder }
  - { of: goalOffset, frame: shoulder, limit: 5 cm }
  - goalPull
  - { of: goalStep, limit: 0.25 }
reward:
  - { of: goalOffset, shape: near, scale: 20 cm, weight: 1 }
  - { of: goalOffset, shape: near, scale: 2 cm, weight: 0.5 }
  - { of: goalOffset, shape: within, scale: 1.5 cm, weight: 0.5 }
  # One joint is spare. Left free, the wrist can settle at an end of its range, where the arm gets stuck.
  - { of: position, joints: [wrist_flex], shape: square, weight: -0.08 }
  - { of: action, weight: -0.06 }
  - { of: gateCut, shape: square, weight: -0.1 }
success:
  - { of: goalOffset, below: 2 cm }
