// Drives hobby servos and DC motors for Reins, on an AVR Arduino. Describe your wiring in channels.h.
// The messages are explained in ../../board/board.proto.
#include <Arduino.h>
#include <avr/wdt.h>

#include "motors.h"
#include "servos.h"
#include "wire.h"

const uint8_t PROTOCOL_VERSION = 1;
const uint8_t CHANNEL_COUNT = SERVO_COUNT + MOTOR_COUNT;
const uint16_t LONGEST_WATCHDOG_MS = 1000;
const uint16_t UPDATE_US = 10000;
// The watchdog acts this early, so that outputs are off by its time even if a reply is being sent.
const uint16_t WATCHDOG_LEAD_MS = 5;

enum Kind { HELLO, READ, ENABLE, COMMAND, STOP, RELEASE };
enum Status { OFF, ON, STOPPED };

struct Request {
  uint32_t sequence = 0, kind = HELLO, channelMask = 0, watchdogMs = 0;
  int32_t goals[CHANNEL_COUNT];
  uint8_t goalCount = 0;
};

FrameReader frames;
Status status = OFF;
uint16_t channelMask = 0, watchdogMs = 0, lastSequence = 0;
uint32_t lastCommandMs = 0, lastUpdateUs = 0;

bool decode(MessageReader message, Request& request) {
  while (message.hasMore()) {
    const uint32_t key = message.varint();
    if (key == (1 << 3 | VARINT)) request.sequence = message.varint();
    else if (key == (2 << 3 | VARINT)) request.kind = message.varint();
    else if (key == (4 << 3 | VARINT)) request.channelMask = message.varint();
    else if (key == (5 << 3 | VARINT)) request.watchdogMs = message.varint();
    else if (key == (3 << 3 | BYTES)) {
      MessageReader goals = message.inner();
      while (goals.hasMore() && request.goalCount < CHANNEL_COUNT) request.goals[request.goalCount++] = goals.signedVarint();
      if (goals.hasMore() || !goals.isValid) return false;
    } else return false;
  }
  return message.isValid;
}

void describeChannel(MessageWriter& reply, bool isMotor, float countsPerRadian, int32_t low, int32_t high) {
  reply.beginInner(6);
  reply.number(1, isMotor);
  reply.real(2, countsPerRadian);
  reply.signedNumber(3, low);
  reply.signedNumber(4, high);
  reply.endInner();
}

void answer(uint16_t sequence, bool isHello, bool justStarted = false) {
  MessageWriter reply;
  reply.number(1, sequence);
  reply.number(2, status);
  reply.beginInner(3);
  for (const ServoOutput& servo : servos) reply.signedVarint(lround(servo.us) - servo.channel->zeroUs);
  for (const Motor& motor : motors) reply.signedVarint(motor.count);
  reply.endInner();
  reply.beginInner(4);
  for (const ServoOutput& servo : servos) reply.signedVarint(lround(servo.usPerSecond));
  for (const Motor& motor : motors) reply.signedVarint(lround(motor.countsPerSecond));
  reply.endInner();
  if (isHello) {
    reply.number(5, PROTOCOL_VERSION);
    for (const ServoChannel& servo : SERVOS) {
      describeChannel(reply, false, servo.usPerRadian, servo.lowUs - servo.zeroUs, servo.highUs - servo.zeroUs);
    }
    for (const MotorChannel& motor : MOTORS) {
      describeChannel(reply, true, motor.countsPerTurn / TWO_PI, -motor.topCountsPerSecond, motor.topCountsPerSecond);
    }
    reply.number(7, justStarted);
  }
  reply.send(Serial);
}

bool isDriven(uint8_t channel) { return status == ON && bitRead(channelMask, channel); }

void stopOutputs() {
  for (ServoOutput& servo : servos) servo.hold();
  for (Motor& motor : motors) motor.stop();
  if (status == ON) status = STOPPED;
}

void takeGoals(const Request& request) {
  lastSequence = request.sequence;
  lastCommandMs = millis();
  for (uint8_t channel = 0; channel < CHANNEL_COUNT; channel++) {
    if (!isDriven(channel)) continue;
    if (channel < SERVO_COUNT) servos[channel].setGoal(request.goals[channel]);
    else motors[channel - SERVO_COUNT].setGoal(request.goals[channel]);
  }
}

void obey(const Request& request) {
  const bool hasGoals = request.goalCount == CHANNEL_COUNT;
  if (request.kind == COMMAND) {
    if (status == ON && hasGoals && int16_t(request.sequence - lastSequence) > 0) takeGoals(request);
    return;
  }
  if (request.kind == ENABLE || request.kind == STOP || request.kind == RELEASE) stopOutputs();
  if (request.kind == ENABLE && hasGoals) {
    status = ON;
    channelMask = request.channelMask;
    watchdogMs = min(request.watchdogMs, LONGEST_WATCHDOG_MS);
    takeGoals(request);
  }
  if (request.kind == RELEASE) {
    for (ServoOutput& servo : servos) servo.release();
    status = OFF;
  }
  answer(request.sequence, request.kind == HELLO);
}

void update(float seconds) {
  for (uint8_t index = 0; index < SERVO_COUNT; index++) {
    if (isDriven(index)) servos[index].update(seconds);
  }
  for (uint8_t index = 0; index < MOTOR_COUNT; index++) {
    motors[index].measure(seconds);
    if (isDriven(SERVO_COUNT + index)) motors[index].drive(seconds);
  }
}

void setup() {
  // Should this program hang, the chip resets, and that turns every output off.
  wdt_enable(WDTO_250MS);
  beginMotors();
  beginServos();
  Serial.begin(BAUD);
  answer(0, true, true);
}

void loop() {
  wdt_reset();
  if (status == ON && millis() - lastCommandMs + WATCHDOG_LEAD_MS >= watchdogMs) stopOutputs();

  // One byte a turn, so that a flood cannot keep the watchdog from being checked.
  const uint8_t size = Serial.available() ? frames.push(Serial.read()) : 0;
  Request request;
  if (size > 0 && decode(MessageReader(frames.bytes, size), request)) obey(request);

  const uint32_t elapsedUs = micros() - lastUpdateUs;
  if (elapsedUs >= UPDATE_US) {
    lastUpdateUs += elapsedUs;
    update(elapsedUs * 1e-6f);
  }
}
