const table = Uint16Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 8;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x8005 : crc << 1;
  return crc;
});

/** CRC-16 with polynomial 0x8005, unreflected, as Dynamixel servos and our boards use it. */
export function crc16(bytes: ArrayLike<number>, start = 0, end = bytes.length, initial = 0): number {
  let crc = initial;
  for (let at = start; at < end; at++) crc = ((crc << 8) & 0xffff) ^ table[(crc >> 8) ^ bytes[at]];
  return crc;
}
