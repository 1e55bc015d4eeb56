"""The classical baselines."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.io.config import choose
from rip_env.controllers.classical import ClassicalLaw
from rip_env.controllers.traced import TracedController
from rip_env.physics.linear import own_gain
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_RIG, RigLike, load_rig
from rip_env.simulation.realism import UNCERTAINTIES
from rip_env.training import tuning


class LQR(TracedController):
    """The discrete-time regulator u = −K x, within the drive's limit. It balances, and does not swing up.

    K minimises Σ xᵀQ x + R u² on the rig's model without its delay. Unless you give them, Q and R are chosen by
    simulation, from those that have wide margins with the delay and the rate filter. On a rig with a dead zone, it
    adds that to the size of each command.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig to design it for.
    Q : array_like of shape (4,) or (4, 4), optional
        The weights on θ, α, θ̇ and α̇, in rad and rad/s: a diagonal, or a symmetric matrix.
    R : float, default 1
        The weight on the command, in the drive's unit. It needs `Q`.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.simulate(rip_env.LQR(), scenario="stabilize").solved
    True
    """

    swings_up = False
    uncertainty: str | None = None

    def __init__(self, rig: RigLike = DEFAULT_RIG, Q: ArrayLike | None = None, R: float | None = None) -> None:
        self.rig = load_rig(rig)
        if Q is None and R is not None:
            raise InputError("R is a weight beside Q; give Q too, such as Q=[1, 10, 0.1, 0.1]")
        settings = self._design() if Q is None else tuning.regulators(self.rig, [own_gain(self.rig, Q, R)])[0]
        self._law = ClassicalLaw(Plant.of(self.rig), self.swings_up, np.array([settings]))

    def _design(self) -> tuple[float, ...]:
        return tuning.tune_lqr(self.rig)

    @property
    def law(self) -> ClassicalLaw:
        return self._law

    @property
    def gain(self) -> NDArray[np.float64]:
        """K, in the drive's unit for each unit of (θ, α, θ̇, α̇)."""
        return self.law.settings[0, :4].copy()

    def for_ideal_drive(self) -> Self:
        """A copy that adds nothing for a dead zone."""
        other = copy.copy(self)
        other._law = self.law.for_ideal_drive()
        other.reset()
        return other

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return type(self).__name__ + (f" ({self.uncertainty})" if self.uncertainty else "")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.rig.name!r})"


class EnergySwingUp(LQR):
    """A controller that pumps the pendulum to the energy of upright, and then hands over to a regulator.

    Its settings are tuned for the rig by CMA-ES, which takes a few seconds the first time in a process.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig to design it for.
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        Tune it for these hardware trials, on the rigs and the cost that evolution has. It then has an integrator,
        and compensates for the delay and the dead zone. By default it is tuned for the ideal rig.
    """

    swings_up = True

    def __init__(self, rig: RigLike = DEFAULT_RIG, uncertainty: str | None = None) -> None:
        self.uncertainty = None if uncertainty is None else choose("uncertainty", uncertainty, UNCERTAINTIES)
        super().__init__(rig)

    def _design(self) -> tuple[float, ...]:
        return tuning.tune_swing_up(self.rig, self.uncertainty)
