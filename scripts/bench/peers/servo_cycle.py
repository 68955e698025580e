"""Prints the CPU microseconds that a maker's SDK takes over one sync read and one sync write of six servos."""

import sys
import time
from collections.abc import Callable
from typing import Any

IDS = range(1, 7)


def feetech(path: str) -> Callable[[], None]:
    import scservo_sdk as sdk

    port = sdk.PortHandler(path)
    port.setBaudRate(1_000_000)
    bus = sdk.sms_sts(port)
    return cycle_of(sdk.GroupSyncRead(bus, 56, 8), sdk.GroupSyncWrite(bus, 42, 2), 56, 2)


def dynamixel(path: str) -> Callable[[], None]:
    import dynamixel_sdk as sdk

    port, bus = sdk.PortHandler(path), sdk.PacketHandler(2.0)
    port.setBaudRate(1_000_000)
    return cycle_of(sdk.GroupSyncRead(port, bus, 126, 21), sdk.GroupSyncWrite(port, bus, 116, 4), 132, 4)


def cycle_of(reader: Any, writer: Any, position: int, size: int) -> Callable[[], None]:
    """Reads the same registers as Reins does, but decodes only the positions, and sends them back as goals."""
    for servo in IDS:
        reader.addParam(servo)

    def cycle() -> None:
        if reader.txRxPacket() != 0:
            return
        writer.clearParam()
        for servo in IDS:
            writer.addParam(servo, list(reader.getData(servo, position, size).to_bytes(size, "little")))
        writer.txPacket()

    return cycle


def cpu_microseconds(cycle: Callable[[], None], count: int, rate: float) -> float:
    start, start_cpu = time.perf_counter(), time.process_time()
    for done in range(1, count + 1):
        cycle()
        time.sleep(max(0, start + done / rate - time.perf_counter()))
    return (time.process_time() - start_cpu) / count * 1e6


family, path, count, rate = sys.argv[1:]
cycle = {"feetech": feetech, "dynamixel": dynamixel}[family](path)
cpu_microseconds(cycle, 20, float(rate))
print(cpu_microseconds(cycle, int(count), float(rate)))
