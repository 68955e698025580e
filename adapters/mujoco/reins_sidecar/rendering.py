"""Pictures of MuJoCo scenes, with or without a display."""

import functools
import importlib
import os
import subprocess
import sys
from typing import Any

import numpy as np

from .errors import SidecarError

TRY_BACKEND = """
import mujoco
context = mujoco.GLContext(8, 8)
context.make_current()
mujoco.MjrContext(mujoco.MjSpec().compile(), 100)
from OpenGL import GL
print(GL.glGetString(GL.GL_RENDERER))
"""


def prepare(model: Any | None) -> str:
    """Picks the OpenGL backend, and returns its name."""
    backend, is_software = _find_backend()
    os.environ["MUJOCO_GL"] = backend
    if is_software and model is not None:
        # Without a GPU, fine shadows and smooth edges take two thirds of the time.
        model.vis.quality.shadowsize = min(model.vis.quality.shadowsize, 1024)
        model.vis.quality.offsamples = 0
    return backend


@functools.cache
def _find_backend() -> tuple[str, bool]:
    """Each backend is tried in its own process, since a failure cannot be undone."""
    usual = ["egl", "osmesa", "glfw"] if sys.platform == "linux" else ["glfw"]
    backends = [os.environ["MUJOCO_GL"]] if os.environ.get("MUJOCO_GL") else usual
    for backend in backends:
        trial = subprocess.run(
            [sys.executable, "-c", TRY_BACKEND],
            env={**os.environ, "MUJOCO_GL": backend},
            cwd=os.path.dirname(__file__),
            capture_output=True,
        )
        if trial.returncode == 0:
            return backend, b"llvmpipe" in trial.stdout
    raise SidecarError(
        f"MuJoCo cannot draw: no OpenGL backend works (tried {', '.join(backends)}). "
        "On Debian or Ubuntu: sudo apt install libegl1 libgl1-mesa-dri (or libosmesa6), and leave MUJOCO_GL unset."
    )


def pack(pixels: Any, frame: Any) -> None:
    frame.height, frame.width = pixels.shape[:2]
    frame.rgb = pixels[:, :, :3].astype(np.uint8).tobytes()


class Camera:
    """Looks through a model's first camera, or at the whole scene if it has none."""

    def __init__(self, model: Any) -> None:
        import mujoco

        size = model.vis.global_.offwidth, model.vis.global_.offheight
        self._gl = importlib.import_module(f"mujoco.{prepare(model)}").GLContext(*size)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_100)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._viewport = mujoco.MjrRect(0, 0, *size)
        self._scene = mujoco.MjvScene(model, maxgeom=10_000)
        self._view = mujoco.MjvCamera()
        mujoco.mjv_defaultFreeCamera(model, self._view)
        if model.ncam:
            self._view.type, self._view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0

    def picture(self, model: Any, data: Any) -> Any:
        import mujoco

        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, self._view, everything, self._scene)
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        pixels = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, self._context)
        return pixels[::-1]
