"""Ties this process to its parent."""

import ctypes
import faulthandler
import os
import signal
import sys
import threading

PR_SET_PDEATHSIG = 1


def follow_parent() -> None:
    """Ends this process when the parent's end of standard input closes, and for no other cause if it can be helped."""
    # Ctrl-C is for Reins, which saves a checkpoint and then stops the sidecar.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    if sys.platform != "win32":
        # Reins ends a hung sidecar with SIGTERM, and shows the user where it was stuck.
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    if sys.platform == "linux":
        # The thread below cannot run while native code is stuck holding the interpreter's lock.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    lifeline = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)

    def exit_at_end_of_input() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=exit_at_end_of_input, daemon=True).start()
