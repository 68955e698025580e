// Hobby servos. Timer1 gives each its pulse in turn, 50 times a second. Counts are microseconds from the zero.
#pragma once
#include <Arduino.h>
#include <util/atomic.h>

#include "channels.h"

const uint8_t SERVO_COUNT = sizeof SERVOS / sizeof(ServoChannel);
static_assert(SERVO_COUNT <= 7, "Only seven pulses fit in a frame.");

const uint16_t FRAME_US = 20000;
const uint8_t TIMER_TICKS_PER_US = F_CPU / 8000000;

struct ServoOutput {
  const ServoChannel* channel;
  float us = 0, goalUs = 0, usPerSecond = 0;
  volatile uint16_t pulseUs = 0;  // 0 for no pulse.

  void begin(const ServoChannel& wiring) {
    channel = &wiring;
    us = goalUs = wiring.restUs;
    pinMode(wiring.pin, OUTPUT);
  }

  void setGoal(int32_t counts) {
    goalUs = constrain(channel->zeroUs + float(counts), channel->lowUs, channel->highUs);
  }

  void update(float seconds) {
    const float largestStep = channel->topUsPerSecond * seconds;
    const float step = constrain(goalUs - us, -largestStep, largestStep);
    us += step;
    // Commands come less often than updates, so single steps would read as bursts of speed.
    usPerSecond += (step / seconds - usPerSecond) / 4;
    setPulse(lround(us));
  }

  // Its pulses go on unchanged, because an arm with none would fall.
  void hold() {
    goalUs = us;
    usPerSecond = 0;
  }

  // Its gears mostly keep it where it is, so that is where its pulses will start again.
  void release() { setPulse(0); }

  void setPulse(uint16_t width) {
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { pulseUs = width; }
  }
};

ServoOutput servos[SERVO_COUNT];

ISR(TIMER1_COMPA_vect) {
  static uint8_t next = 0;
  static uint16_t usedUs = 0;
  if (next > 0) digitalWrite(SERVOS[next - 1].pin, LOW);
  if (next == SERVO_COUNT) {
    OCR1A += (FRAME_US - usedUs) * TIMER_TICKS_PER_US;
    next = usedUs = 0;
    return;
  }
  const uint16_t pulseUs = servos[next].pulseUs;
  if (pulseUs > 0) digitalWrite(SERVOS[next].pin, HIGH);
  const uint16_t slotUs = pulseUs > 0 ? pulseUs : SERVOS[next].restUs;
  OCR1A += slotUs * TIMER_TICKS_PER_US;
  usedUs += slotUs;
  next++;
}

inline void beginServos() {
  for (uint8_t index = 0; index < SERVO_COUNT; index++) servos[index].begin(SERVOS[index]);
  TCCR1A = 0;
  TCCR1B = _BV(CS11);  // The clock divided by 8, running freely.
  TIMSK1 = _BV(OCIE1A);
}
