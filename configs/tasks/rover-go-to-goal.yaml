# Drive to a place on the floor, and stop there.
name: go-to-goal
seconds: 6
goal: { type: floor, distance: [0.2, 1.5] }
observe:
  - goalOffset
  - { of: goalOffset, limit: 15 cm }
  - command
reward:
  - { of: goalOffset, weight: -1 }
  - { of: goalOffset, shape: near, scale: 5 cm, weight: 0.5 }
  - { of: command, scale: 12, weight: -0.25 } # Without this it learns to spin on the spot.
  - { of: action, shape: square, weight: -0.02 }
success:
  - { of: goalOffset, below: 5 cm }
  - { of: command, below: 2 }
