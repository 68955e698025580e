"""A batch of copies of an MJCF model."""

import sys
from collections.abc import Sequence
from copy import copy as duplicate
from typing import Any

import mujoco
import numpy as np

from . import rendering
from .errors import InputError, SidecarError

INTEGRATION = int(mujoco.mjtState.mjSTATE_INTEGRATION)
FILTERS = (int(mujoco.mjtDyn.mjDYN_FILTER), int(mujoco.mjtDyn.mjDYN_FILTEREXACT))
JOINT_TYPES = ("free", "ball", "slide", "hinge")
ELEMENTS = ("joint", "actuator", "body", "geom", "site")


class Physics:
    def __init__(self, request: Any) -> None:
        self._warnings: list[str] = []
        # Left alone, MuJoCo would log to a file in the working folder and quietly restart an unstable simulation.
        mujoco.set_mju_user_warning(self._warnings.append)
        try:
            model = mujoco.MjModel.from_xml_string(request.xml)
        except ValueError as error:
            raise InputError(f"MuJoCo cannot load the model: {str(error).strip()}") from None
        self._timestep = model.opt.timestep
        self._splits = _splits_for_servos(model)
        model.opt.timestep /= self._splits
        self._original = model
        self._models = [model] * request.copies
        self._datas = [mujoco.MjData(model) for _ in self._models]
        self._scratch = mujoco.MjData(model)
        self._filtered = np.flatnonzero(np.isin(model.actuator_dyntype, FILTERS))
        # Older versions of MuJoCo have no delays.
        self._delayed = [
            (index, size) for index, (size, _) in enumerate(getattr(model, "actuator_history", ())) if size
        ]
        self._camera: rendering.Camera | None = None
        sizes = {
            "positions": model.nq,
            "velocities": model.nv,
            "actuator_forces": self._scratch.actuator_force.size,
            "sensors": model.nsensordata,
            "integration": mujoco.mj_stateSize(model, INTEGRATION),
        }
        self._state = {name: np.zeros((request.copies, size)) for name, size in sizes.items()}
        for copy, data in enumerate(self._datas):
            mujoco.mj_forward(model, data)
            self._read(copy)

    def describe(self, spec: Any) -> None:
        model = self._original
        spec.timestep_seconds = self._timestep
        spec.velocity_size = model.nv
        spec.sensor_size = model.nsensordata
        spec.rest_positions.extend(model.qpos0.tolist())
        for joint in map(model.joint, range(model.njnt)):
            spec.joints.add(
                name=joint.name,
                type=JOINT_TYPES[joint.type[0]],
                position_index=joint.qposadr[0],
                velocity_index=joint.dofadr[0],
                range=joint.range.tolist() if joint.limited[0] else [],
            )
        for actuator in map(model.actuator, range(model.nu)):
            drives_joint = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT
            spec.actuators.add(
                name=actuator.name,
                joint=model.joint(actuator.trnid[0]).name if drives_joint else "",
                control_range=actuator.ctrlrange.ravel().tolist() if actuator.ctrllimited[0] else [],
            )
        for sensor in map(model.sensor, range(model.nsensor)):
            spec.sensors.add(name=sensor.name, index=sensor.adr[0], size=sensor.dim[0])
        spec.mocap_bodies.extend(model.body(body).name for body in np.flatnonzero(model.body_mocapid >= 0))
        self._write(spec.state)

    def restart(self, request: Any, reply: Any) -> None:
        models = [self._changed_model(start.changes) for start in request.starts]
        for start, model in zip(request.starts, models, strict=True):
            self._models[start.copy] = model
            data = self._datas[start.copy]
            mujoco.mj_resetData(model, data)
            for target, given in (
                (data.qpos, start.positions),
                (data.qvel, start.velocities),
                (data.ctrl, start.controls),
            ):
                if given:
                    target[:] = given
            self._hold_controls(model, data)
            mujoco.mj_forward(model, data)
            self._read(start.copy)
        self._write(reply.state)

    def advance(self, request: Any, reply: Any) -> None:
        for name, packed in ("qfrc_applied", request.joint_forces), ("mocap_pos", request.mocap_positions):
            if packed:
                for data, row in zip(self._datas, self._rows(packed), strict=True):
                    getattr(data, name).flat = row
        substeps, has_sensors = request.substeps * self._splits, self._original.nsensor > 0
        for copy, controls in enumerate(self._rows(request.controls)):
            model, data = self._models[copy], self._datas[copy]
            data.ctrl = controls
            mujoco.mj_step(model, data, substeps)
            if has_sensors:
                # A step leaves the sensors as they were before it moved.
                mujoco.mj_forward(model, data)
            self._read(copy)
        self._write(reply.state)

    def change(self, request: Any, reply: Any) -> None:
        self._models[request.copy] = self._changed_model(request.changes)
        self._write(reply.state)

    def restore(self, saved: Any, reply: Any) -> None:
        for name, rows in self._state.items():
            rows[:] = self._rows(getattr(saved.state, name))
        for changed in saved.copies:
            model = self._models[changed.copy] = self._changed_model(changed.changes)
            mujoco.mj_resetData(model, self._datas[changed.copy])
            mujoco.mj_setState(model, self._datas[changed.copy], self._state["integration"][changed.copy], INTEGRATION)
        self._write(reply.state)

    def render(self, copy: int, reply: Any) -> None:
        self._camera = self._camera or rendering.Camera(self._original)
        # Drawn from a spare, so that watching cannot change what happens next.
        mujoco.mj_setState(self._models[copy], self._scratch, self._state["integration"][copy], INTEGRATION)
        mujoco.mj_forward(self._models[copy], self._scratch)
        rendering.pack(self._camera.picture(self._models[copy], self._scratch), reply.frame)

    def _hold_controls(self, model: Any, data: Any) -> None:
        """A reset fills filters and delays with zeros, towards which a position servo would lunge."""
        data.act[model.actuator_actadr[self._filtered]] = data.ctrl[self._filtered]
        for actuator, samples in self._delayed:
            mujoco.mj_initCtrlHistory(model, data, actuator, None, np.full((samples, 1), data.ctrl[actuator]))

    def _changed_model(self, changes: Sequence[Any]) -> Any:
        if not changes:
            return self._original
        model = duplicate(self._original)
        for change in changes:
            _apply(change, model)
        mujoco.mj_resetData(model, self._scratch)
        mujoco.mj_setConst(model, self._scratch)
        return model

    def _rows(self, packed: bytes) -> Any:
        values = np.frombuffer(packed, "<f8")
        return values.reshape(len(self._datas), values.size // len(self._datas))

    def _read(self, copy: int) -> None:
        data, state = self._datas[copy], self._state
        state["positions"][copy] = data.qpos
        state["velocities"][copy] = data.qvel
        state["actuator_forces"][copy] = data.actuator_force
        state["sensors"][copy] = data.sensordata
        mujoco.mj_getState(self._models[copy], data, state["integration"][copy], INTEGRATION)

    def _write(self, message: Any) -> None:
        if self._warnings:
            text = "MuJoCo: " + " ".join(dict.fromkeys(self._warnings))
            self._warnings.clear()
            if "unstable" in text:
                raise SidecarError(f"{text} Try a smaller timestep, lower gains, or more armature or damping.")
            print(text, file=sys.stderr)
        for name, rows in self._state.items():
            setattr(message, name, rows.tobytes())


def _splits_for_servos(model: Any) -> int:
    """How many steps to make of each, up to 4, so that no position servo chatters between its force limits.

    MuJoCo integrates a servo's damping explicitly while its force is clipped, which is stable only if damping times
    timestep is under twice the inertia. The gate would take the chatter for an overload. A stable model keeps its own
    timestep. One that must be split is brought to 1.5, which allows for drawn gains.
    """
    worst = 0.0
    for actuator in map(model.actuator, range(model.nu)):
        _, stiffness, damping = actuator.biasprm.flat[:3]
        if actuator.trntype[0] == mujoco.mjtTrn.mjTRN_JOINT and actuator.forcelimited[0] and stiffness < 0:
            mobility = model.joint(actuator.trnid[0]).invweight0[0]
            worst = max(worst, -damping * actuator.gear.flat[0] ** 2 * mobility * model.opt.timestep)
    return 1 if worst < 2 else min(4, int(np.ceil(worst / 1.5)))


def _apply(change: Any, model: Any) -> None:
    subject = f'{change.element} "{change.name}"'
    if change.element not in ELEMENTS:
        raise InputError(f"Cannot change {subject}: expected one of {', '.join(ELEMENTS)}.")
    try:
        element = getattr(model, change.element)(change.name)
    except KeyError as error:
        raise InputError(f"Cannot change {subject}: {error.args[0]}") from None
    values = getattr(element, change.field, None)
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "f"):
        raise InputError(f'Cannot change {subject}: it has no parameter "{change.field}".')
    if len(change.set) > values.size:
        raise InputError(f"Cannot change {subject}: {change.field} holds {values.size} values, not {len(change.set)}.")
    if change.set:
        values.flat[: len(change.set)] = list(change.set)
        # A range does nothing until its switch is on.
        if change.field.endswith("range") and hasattr(element, switch := change.field.replace("range", "limited")):
            getattr(element, switch)[:] = 1
    else:
        values *= change.scale
