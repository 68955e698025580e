"""Calls functions for Reins: a line of JSON in on standard input, and a line out when the function returns."""

import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from .errors import InputError, SidecarError


def serve(*functions: Callable[..., Any], first: Callable[..., Any] | None = None) -> None:
    """Returns at an empty line, or when Reins has gone. Each call has a thread, but `first` runs in the main one."""
    by_name = {function.__name__: function for function in functions}
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    writing = threading.Lock()

    def answer(function: Callable[..., Any], call: dict[str, Any]) -> None:
        try:
            outcome = {"result": function(**call["parameters"])}
        except SidecarError as error:
            outcome = {"failure": str(error), "badInput": isinstance(error, InputError)}
        except Exception:
            outcome = {"failure": traceback.format_exc().rstrip()}
        with writing:
            print(json.dumps({"id": call["id"], **outcome}), file=answers, flush=True)

    while line := sys.stdin.buffer.readline().strip():
        call = json.loads(line)
        if first and call["name"] == first.__name__:
            answer(first, call)
        else:
            threading.Thread(target=answer, args=(by_name[call["name"]], call), daemon=True).start()
