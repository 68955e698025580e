// The framing, and as much of Protocol Buffers as board.proto needs.
#pragma once
#include <stdint.h>
#include <string.h>

const uint8_t VARINT = 0, BYTES = 2, FIXED32 = 5;

const uint8_t CRC_BYTES = 4;

inline uint32_t crc32(const uint8_t* bytes, uint8_t size) {
  uint32_t crc = 0xFFFFFFFF;
  while (size--) {
    crc ^= *bytes++;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >> 1) ^ 0xEDB88320 : crc >> 1;
  }
  return ~crc;
}

// Undoes COBS byte by byte. Requests are too short to hold a run of 254.
class FrameReader {
 public:
  uint8_t bytes[96];

  // When `byte` ends an intact frame, returns the size of the message in `bytes`. Otherwise 0.
  uint8_t push(uint8_t byte) {
    if (byte == 0) return finish();
    if (runLeft_ > 0) {
      runLeft_--;
      append(byte);
    } else {
      if (hasBegun_) append(0);
      hasBegun_ = true;
      runLeft_ = byte - 1;
    }
    return 0;
  }

 private:
  uint8_t size_ = 0, runLeft_ = 0;
  bool hasBegun_ = false, hasOverflowed_ = false;

  void append(uint8_t byte) {
    if (size_ < sizeof bytes) bytes[size_++] = byte;
    else hasOverflowed_ = true;
  }

  uint8_t finish() {
    const bool isWhole = size_ > CRC_BYTES && runLeft_ == 0 && !hasOverflowed_;
    const uint8_t end = size_ - CRC_BYTES;
    size_ = runLeft_ = 0;
    hasBegun_ = hasOverflowed_ = false;
    if (!isWhole) return 0;
    const uint32_t crc = crc32(bytes, end);
    return memcmp(&crc, bytes + end, CRC_BYTES) == 0 ? end : 0;
  }
};

class MessageReader {
 public:
  bool isValid = true;

  MessageReader(const uint8_t* bytes, uint8_t size) : next_(bytes), end_(bytes + size) {}

  bool hasMore() const { return isValid && next_ < end_; }

  uint32_t varint() {
    uint32_t value = 0;
    for (uint8_t shift = 0; shift < 32 && next_ < end_; shift += 7) {
      value |= uint32_t(*next_ & 0x7F) << shift;
      if (*next_++ < 0x80) return value;
    }
    isValid = false;
    return 0;
  }

  int32_t signedVarint() {
    const uint32_t zigzag = varint();
    return (zigzag >> 1) ^ -(zigzag & 1);
  }

  // The contents of a field that starts with its length.
  MessageReader inner() {
    const uint32_t size = varint();
    if (size > uint32_t(end_ - next_)) isValid = false;
    const uint8_t* start = next_;
    if (isValid) next_ += size;
    return MessageReader(start, next_ - start);
  }

 private:
  const uint8_t* next_;
  const uint8_t* end_;
};

class MessageWriter {
 public:
  void key(uint8_t field, uint8_t type) { append(field << 3 | type); }

  void signedVarint(int32_t value) { varint((uint32_t(value) << 1) ^ (value >> 31)); }

  void number(uint8_t field, uint32_t value) {
    key(field, VARINT);
    varint(value);
  }

  void signedNumber(uint8_t field, int32_t value) {
    key(field, VARINT);
    signedVarint(value);
  }

  void real(uint8_t field, float value) {
    key(field, FIXED32);
    uint8_t bytes[4];
    memcpy(bytes, &value, 4);
    for (uint8_t byte : bytes) append(byte);
  }

  // A field of under 128 bytes that starts with its length. These do not nest.
  void beginInner(uint8_t field) {
    key(field, BYTES);
    append(0);
    innerStart_ = size_;
  }

  void endInner() { bytes_[innerStart_ - 1] = size_ - innerStart_; }

  template <class Port>
  void send(Port& port) {
    const uint32_t crc = crc32(bytes_, size_);
    for (uint8_t byte = 0; byte < CRC_BYTES; byte++) append(crc >> 8 * byte);
    port.write(uint8_t(0));
    for (uint8_t start = 0, end = 0; end <= size_; end++) {
      if (end < size_ && bytes_[end] != 0) continue;
      port.write(uint8_t(end - start + 1));
      port.write(bytes_ + start, end - start);
      start = end + 1;
    }
    port.write(uint8_t(0));
  }

 private:
  uint8_t bytes_[250];  // Holds a hello with every channel, and is too short for COBS's run of 254.
  uint8_t size_ = 0, innerStart_ = 0;

  void append(uint8_t byte) {
    if (size_ < sizeof bytes_) bytes_[size_++] = byte;
  }

  void varint(uint32_t value) {
    for (; value >= 0x80; value >>= 7) append(value | 0x80);
    append(value);
  }
};
