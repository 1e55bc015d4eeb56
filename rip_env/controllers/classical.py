"""The classical baselines."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.compiled.threads import Threads
from rip_env.controllers import BatchLaw, energy_law, tuning
from rip_env.physics.plant import Plant
from rip_env.physics.rig import DEFAULT_RIG, RigLike, load_rig
from rip_env.simulation.scoring import Scores
from rip_env.task.scenarios import check_state


class LQR:
    """The discrete-time regulator V = −K x, within the voltage limit. It balances, and does not swing up.

    Its weights are chosen for the rig by simulation.
    """

    _design = staticmethod(tuning.tune_lqr)

    def __init__(self, rig: RigLike = DEFAULT_RIG) -> None:
        self.rig = load_rig(rig)
        self._model = Plant.of(self.rig)
        self._law = np.array(self._design(self.rig))[:, None].copy()

    @property
    def gain(self) -> NDArray[np.float64]:
        """K, in volts for each unit of (θ, α, θ̇, α̇)."""
        return self._law[:4, 0].copy()

    def reset(self) -> None:
        """It has no memory."""

    def act(self, state: ArrayLike) -> float:
        return self._volts(check_state(state, limit=np.inf)[:, None]).item()

    def batch(self, count: int) -> BatchLaw:
        return self._volts

    def _volts(self, states: NDArray[np.float64]) -> NDArray[np.float64]:
        volts = np.empty((1, states.size // 4))
        energy_law.act(self._model, self._law, np.array(states.reshape(4, -1), np.float64, order="C"), volts)
        return volts[0]

    def scores(self, plant: Plant, starts: NDArray[np.float64], threads: Threads) -> Scores:
        return energy_law.run_laws(plant, self._model, self._law.T, starts, threads)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.rig.name!r})"


class EnergySwingUp(LQR):
    """Pumps the pendulum to upright's energy, then hands over to the `LQR`.

    Its settings are tuned for the rig by CMA-ES, which takes a few seconds the first time in a process.
    """

    _design = staticmethod(tuning.tune_swing_up)
