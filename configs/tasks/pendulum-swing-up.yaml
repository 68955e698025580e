# Swing the pendulum up from anywhere, and balance it there.
name: swing-up
seconds: 6
action: { type: absolute }
observe: [angle, velocity, command]
reward:
  - { of: positionError, target: 180 deg, shape: square, weight: -0.1 }
  - { of: positionError, target: 180 deg, shape: near, scale: 10 deg, weight: 0.5 }
  - { of: actionChange, shape: square, weight: -0.02 }
success:
  - { of: positionError, target: 180 deg, below: 10 deg }
  - { of: velocity, below: 1.5 }
