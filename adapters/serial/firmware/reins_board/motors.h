// DC motors with quadrature encoders, each under a speed loop.
#pragma once
#include <Arduino.h>
#include <util/atomic.h>

#include "channels.h"

const uint8_t MOTOR_COUNT = sizeof MOTORS / sizeof(MotorChannel);
static_assert(MOTOR_COUNT <= 4, "A hello has room for four motors.");

// Duty per unit of speed error, and per second of it, with speeds as shares of the free speed.
const float PROPORTIONAL_GAIN = 1, INTEGRAL_GAIN = 8;

struct Motor {
  const MotorChannel* channel;
  volatile uint32_t edges = 0;
  bool wasAHigh = false;
  uint32_t count = 0;
  float countsPerSecond = 0, goal = 0, integral = 0;

  void begin(const MotorChannel& wiring) {
    channel = &wiring;
    pinMode(wiring.pwmPin, OUTPUT);
    pinMode(wiring.directionPin, OUTPUT);
    pinMode(wiring.encoderAPin, INPUT_PULLUP);
    pinMode(wiring.encoderBPin, INPUT_PULLUP);
    wasAHigh = digitalRead(wiring.encoderAPin);
  }

  void countEdge() {
    const bool isAHigh = digitalRead(channel->encoderAPin);
    if (isAHigh != wasAHigh) edges += isAHigh == digitalRead(channel->encoderBPin) ? -1 : 1;
    wasAHigh = isAHigh;
  }

  void setGoal(int32_t wanted) { goal = constrain(wanted, -channel->topCountsPerSecond, channel->topCountsPerSecond); }

  void measure(float seconds) {
    const uint32_t earlier = count;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { count = edges; }
    // One count in one update is a large speed, so it is smoothed.
    countsPerSecond += (int32_t(count - earlier) / seconds - countsPerSecond) / 4;
  }

  void drive(float seconds) {
    const float top = channel->topDuty;
    const float error = (goal - countsPerSecond) / channel->freeCountsPerSecond;
    const float wanted = goal / channel->freeCountsPerSecond + PROPORTIONAL_GAIN * error + integral;
    const float duty = constrain(wanted, -top, top);
    // Only while the duty is within its bound, or a freed wheel would race.
    if (duty == wanted) integral += INTEGRAL_GAIN * error * seconds;
    digitalWrite(channel->directionPin, duty > 0);
    analogWrite(channel->pwmPin, fabs(duty) * 255);
  }

  void stop() {
    goal = integral = 0;
    analogWrite(channel->pwmPin, 0);
  }
};

Motor motors[MOTOR_COUNT];

inline void countEdges() {
  for (Motor& motor : motors) motor.countEdge();
}

inline void beginMotors() {
  for (uint8_t index = 0; index < MOTOR_COUNT; index++) motors[index].begin(MOTORS[index]);
  for (const MotorChannel& wiring : MOTORS) attachInterrupt(digitalPinToInterrupt(wiring.encoderAPin), countEdges, CHANGE);
}
