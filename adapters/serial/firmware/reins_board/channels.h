// What is wired to this board. This is the only file to edit.
// Channels are numbered from 0, servos first and then motors. The host cannot ask for more than the bounds here.
#pragma once
#include <stdint.h>

const uint32_t BAUD = 115200;

struct ServoChannel {
  uint8_t pin;
  int16_t zeroUs;  // The pulse at which the joint's angle is 0.
  int16_t restUs;  // Where the joint lies when the board starts. Its first pulse is this one.
  int16_t lowUs;
  int16_t highUs;
  float usPerRadian;
  int16_t topUsPerSecond;
};

// At most 7. They use Timer1, so no motor can take its PWM from that timer (pins 9 and 10 of an Uno).
const ServoChannel SERVOS[] = {
    {9, 1500, 1500, 1000, 2000, 636.6, 2000},
    {10, 1500, 1500, 1000, 2000, 636.6, 2000},
};

// For an H-bridge with a PWM and a direction input, and a quadrature encoder.
struct MotorChannel {
  uint8_t pwmPin;
  uint8_t directionPin;  // High must make the count rise.
  uint8_t encoderAPin;   // One with an external interrupt: 2 or 3 on an Uno.
  uint8_t encoderBPin;
  float countsPerTurn;        // Both edges of A count, so twice the encoder's pulses a turn of the joint.
  float freeCountsPerSecond;  // Unloaded, at full duty. The speed loop's gains follow from it.
  int16_t topCountsPerSecond;
  float topDuty;  // From 0 to 1.
};

// At most 4.
const MotorChannel MOTORS[] = {
    {5, 7, 2, 4, 1320, 3300, 2200, 0.9},
    {6, 8, 3, 12, 1320, 3300, 2200, 0.9},
};
