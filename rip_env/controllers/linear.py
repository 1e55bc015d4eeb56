"""Linear controllers, from gains or from a python-control system."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.files import PathLike
from neuro.network import Network, Node
from rip_env.controllers.neural import Controller, Input
from rip_env.controllers.own import OwnController
from rip_env.controllers.wiring import STATE
from rip_env.physics.rig import Rig, RigLike, load_rig

Array = NDArray[np.float64]
_SAME_POLE = 1e-4  # relative. The roots of a repeated pole are found only so well


class _System:
    """x ← A x + B y and u = −(C x + D y)."""

    swings_up = False

    def __init__(self, A: Array, B: Array, C: Array, D: Array) -> None:
        self.A, self.B, self.C, self.D = A, B, C.ravel(), D.ravel()

    def reset(self) -> None:
        self.x = np.zeros(len(self.A))

    def act(self, state: Any) -> Any:
        pendulum = state[1] - 2 * np.pi * np.floor(state[1] / (2 * np.pi) + 0.5)
        y = np.array([state[0], pendulum, state[2], state[3]])[: len(self.D)]
        command = -(self.C @ self.x + self.D @ y)
        self.x = self.A @ self.x + self.B @ y
        return command


class LinearController(OwnController):
    """The regulator u = −K x, or u = −C(y) for a linear system C, within the drive's limit. It does not swing up.

    Parameters
    ----------
    rig : Rig, str or path
        The rig that it is for.
    K : array_like of shape (4,) or (1, 4), or a python-control system
        Gains on θ, α, θ̇ and α̇, in the drive's unit. A system has one output, and as its inputs those four or the
        two angles. A continuous one is discretised by a zero-order hold at the rig's period.

    Examples
    --------
    >>> import control, rip_env
    >>> K = control.place(*rip_env.linearize("qube-servo-2"), [-4, -5, -15, -16])
    >>> rip_env.analyze(rip_env.LinearController("qube-servo-2", K)).stable
    True
    """

    def __init__(self, rig: RigLike, K: Any) -> None:
        rig = load_rig(rig)
        self._system = _System(*(_discrete(K, rig.period) if hasattr(K, "ninputs") else _static(K)))
        super().__init__(self._system, rig)
        self._name = type(self).__name__

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write plain gains as a controller's file, which `Controller.load` and every command read.

        Parameters
        ----------
        path : str or path
            The file to write.
        overwrite : bool, default False
            Whether to replace a file that is there.
        """
        if len(self._system.A):
            raise InputError("only plain gains have a file; keep this one's code, and give commands mine.py:NAME")
        as_network(self.rig, self._system.D).save(path, overwrite=overwrite)


def as_network(rig: Rig, gain: Array, dead_zone: float = 0.0) -> Controller:
    """u = −K x, as one linear node."""
    node = Node("linear", tuple(enumerate((-gain / rig.command_limit).tolist())))
    inputs = tuple(Input(name, 1.0) for name in STATE[: len(gain)])
    network = Network(len(gain), (node,), (len(gain) + 1,))
    return Controller(rig, inputs, False, network, dead_zone=dead_zone, swings_up=False)


def _static(K: Any) -> tuple[Array, ...]:
    try:
        gain = np.array(K, np.float64)
    except (TypeError, ValueError):
        gain = np.empty(0)
    if gain.shape not in ((4,), (1, 4)) or not np.isfinite(gain).all():
        raise InputError(f"K is {K!r:.80}; give four finite gains on θ, α and their rates, or a python-control system")
    return np.zeros((0, 0)), np.zeros((0, 4)), np.zeros(0), gain


def _discrete(system: Any, period: float) -> tuple[Array, ...]:
    import control

    if not isinstance(system, control.StateSpace | control.TransferFunction):
        raise InputError(f"K is a {type(system).__name__}; give a state-space system or a transfer function")
    if system.ninputs not in (2, 4) or system.noutputs != 1:
        raise InputError(
            f"the system has {system.ninputs} inputs and {system.noutputs} outputs; it must read the two angles or "
            "the four state variables, and give the command"
        )
    if isinstance(system, control.TransferFunction):
        system = control.ss(*_realised(system), system.dt)
    if system.nstates and system.isctime():
        system = system.sample(period, "zoh")
    if system.nstates and system.dt is not True and not np.isclose(system.dt, period):
        raise InputError(f"the system's period is {system.dt:g} s, and the rig's is {period:g} s; make them the same")
    if not all(np.isfinite(each).all() for each in (system.A, system.B, system.C, system.D)):
        raise InputError("the system has a number that is not finite")
    return system.A, system.B, system.C, system.D


def _realised(system: Any) -> tuple[Array, ...]:
    """In observer form, over the least common denominator. python-control needs Slycot for several inputs."""
    numerators, denominators = system.num[0], system.den[0]
    if any(len(top) > len(bottom) for top, bottom in zip(numerators, denominators, strict=True)):
        raise InputError("the system has a pure derivative; filter it, as in s / (0.01 * s + 1), or read the rates")
    poles: list[complex] = []
    for bottom in denominators:
        poles += _without(np.roots(bottom), poles)
    common, order = np.atleast_1d(np.poly(poles).real), len(poles)
    tops = np.zeros((order + 1, system.ninputs))
    for column, top, bottom in zip(tops.T, numerators, denominators, strict=True):
        raised = np.polymul(top / bottom[0], np.real(np.poly(_without(poles, np.roots(bottom)))))
        column[-len(raised) :] = raised
    A = np.eye(order, k=1)
    A[:, :1] = -common[1:, None]
    return A, tops[1:] - np.outer(common[1:], tops[0]), np.eye(1, order), tops[:1]


def _without(poles: Any, others: Any) -> list[complex]:
    """Each of the others cancels one."""
    left = list(poles)
    for other in others:
        same = [place for place, pole in enumerate(left) if abs(pole - other) <= _SAME_POLE * abs(other) + 1e-9]
        if same:
            del left[same[0]]
    return left
