"""The Python end of `startPeer` in harness.mjs."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable

settings = json.loads(sys.argv[1])

# Standard output is kept for the answers, whatever a peer prints.
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)
# MuJoCo would log a harmless warning about Gymnasium's models to a file in the working folder.
with contextlib.suppress(ImportError):
    import mujoco

    mujoco.set_mju_user_warning(lambda text: None)


def rate_of(work: Callable[[], int], seconds: float) -> float:
    """`work` returns how many units it did."""
    start, units = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        units += work()
    return units / elapsed


def take_turns(work: Callable[[], int]) -> None:
    work()
    print(rate_of(work, 0.3), file=answers)
    for line in sys.stdin:
        print(rate_of(work, float(line)), file=answers)
