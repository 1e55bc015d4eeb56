"""The classical baselines."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rip_env.controllers import BatchLaw, tuning
from rip_env.controllers.classical_law import ClassicalLaw, act
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_RIG, RigLike, load_rig
from rip_env.task.scenarios import check_state


class LQR:
    """The discrete-time regulator u = −K x, within the drive's limit. It balances, and does not swing up.

    Its weights are chosen for the rig by simulation.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig to design it for.

    Examples
    --------
    >>> import rip_env
    >>> rip_env.simulate(rip_env.LQR(), scenario="stabilize").solved
    True
    """

    _design = staticmethod(tuning.tune_lqr)

    def __init__(self, rig: RigLike = DEFAULT_RIG) -> None:
        self.rig = load_rig(rig)
        self.law = ClassicalLaw(Plant.of(self.rig), np.array(self._design(self.rig))[:, None].copy())

    @property
    def gain(self) -> NDArray[np.float64]:
        """K, in volts for each unit of (θ, α, θ̇, α̇)."""
        return self.law.settings[:4, 0].copy()

    def reset(self) -> None:
        """Do nothing, since it has no memory."""

    def act(self, state: ArrayLike) -> float:
        """Give the command for the next period.

        Parameters
        ----------
        state : array_like of shape (4,)
            θ and α in rad, then their rates in rad/s. α may be wrapped or not.

        Returns
        -------
        float
            The command, in the drive's unit and within its limit.
        """
        return self._commands(check_state(state, limit=np.inf)[:, None]).item()

    def batch(self, count: int) -> BatchLaw:
        """Make freshly reset copies of the controller, to run side by side.

        Parameters
        ----------
        count : int
            The number of copies.

        Returns
        -------
        callable
            A function from states of shape (4, count) to commands of shape (count,).
        """
        return self._commands

    def _commands(self, states: NDArray[np.float64]) -> NDArray[np.float64]:
        commands = np.empty((1, states.size // 4))
        act(self.law, np.array(states.reshape(4, -1), np.float64, order="C"), commands)
        return commands[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.rig.name!r})"


class EnergySwingUp(LQR):
    """A controller that pumps the pendulum to the energy of upright, and then hands over to the `LQR`.

    Its settings are tuned for the rig by CMA-ES, which takes a few seconds the first time in a process.

    Parameters
    ----------
    rig : Rig, str or path, default "qube-servo-2"
        The rig to design it for.
    """

    _design = staticmethod(tuning.tune_swing_up)
