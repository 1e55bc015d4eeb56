"""The classical baselines."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.errors import InputError
from neuro.io.config import choose
from neuro.io.files import PathLike
from rip_env.controllers import Actor
from rip_env.controllers.classical import Balancer, ClassicalLaw
from rip_env.controllers.linear import as_network
from rip_env.controllers.own import traced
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
    _balancer: Balancer | None = None

    def __init__(self, rig: RigLike = DEFAULT_RIG, Q: ArrayLike | None = None, R: float | None = None) -> None:
        self.rig = load_rig(rig)
        if Q is None and R is not None:
            raise InputError("R is a weight beside Q; give Q too, such as Q=[1, 10, 0.1, 0.1]")
        settings = self._design() if Q is None else tuning.regulators(self.rig, [own_gain(self.rig, Q, R)])[0]
        self._law = ClassicalLaw(Plant.of(self.rig), self.swings_up, np.array([settings]), self._balancer)

    def _design(self) -> tuple[float, ...]:
        return tuning.tune_lqr(self.rig)

    @property
    def law(self) -> ClassicalLaw:
        return self._law

    @property
    def gain(self) -> NDArray[np.float64]:
        """K, in the drive's unit for each unit of (θ, α, θ̇, α̇). It cannot be changed; use `LinearController`."""
        gain = self.law.settings[0, :4].copy()
        gain.flags.writeable = False
        return gain

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the regulator as a controller's file, which `Controller.load` and every command read.

        Parameters
        ----------
        path : str or path
            The file to write.
        overwrite : bool, default False
            Whether to replace a file that is there.
        """
        if self.swings_up:
            raise InputError("only a regulator has a file; keep this one's code, and give commands mine.py:NAME")
        as_network(self.rig, self.gain, self.rig.hardware.dead_zone).save(path, overwrite=overwrite)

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
    rig : Rig, str or path, optional
        The rig to design it for. By default that of `balance`, or else "qube-servo-2".
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        Tune it for these hardware trials, on the rigs and the cost that evolution has. It then has an integrator,
        and compensates for the delay and the dead zone. By default it is tuned for the ideal rig.
    balance : controller, optional
        It takes the regulator's place once the pendulum is caught, and is reset at each catch. It may be an `LQR`, a
        `LinearController`, or an object of your own that can be traced. Only the swing-up is then tuned.
    """

    swings_up = True

    def __init__(
        self, rig: RigLike | None = None, uncertainty: str | None = None, *, balance: Actor | None = None
    ) -> None:
        rig = load_rig(rig or getattr(balance, "rig", DEFAULT_RIG))
        self.uncertainty = None if uncertainty is None else choose("uncertainty", uncertainty, UNCERTAINTIES)
        self.balance = None if balance is None else traced(balance, rig)
        self._balancer = Balancer.of(self.balance.law) if self.balance else None
        super().__init__(rig)

    def _design(self) -> tuple[float, ...]:
        return tuning.tune_swing_up(self.rig, self.uncertainty, balancer=self._balancer)

    @property
    def gain(self) -> NDArray[np.float64]:
        """The regulator's K."""
        if self.balance:
            raise InputError(f"{self.balance.name} balances in place of a regulator; see rip_env.analyze(it).gains")
        return super().gain

    @property
    def name(self) -> str:
        """What tables and plots call it."""
        return super().name + (f" with {self.balance.name}" if self.balance else "")
