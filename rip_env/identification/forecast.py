"""Predicting held-out windows from their own past."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rip_env.identification.logs import Floats
from rip_env.identification.model import Model
from rip_env.identification.windows import Windows

HORIZON = 0.1  # s
_STARTS = 4  # forecasts from each held-out window


@dataclass(frozen=True, eq=False)
class Forecast:
    """Angles in rad, as (forecasts, 2, samples). The last sample is the one that is scored."""

    owner: NDArray[np.intp]  # each forecast's log
    time: Floats  # (forecasts, samples)
    origin: NDArray[np.intp]  # the last sample that each was given
    measured: Floats
    before: Floats
    after: Floats

    def error(self, predicted: Floats) -> tuple[float, float]:
        arm, pendulum = np.sqrt(np.mean((predicted - self.measured)[..., -1] ** 2, axis=0))
        return float(arm), float(pendulum)

    @property
    def unmoved(self) -> Floats:
        """The forecast that nothing moves."""
        return np.take_along_axis(self.measured, self.origin[:, None, None], axis=2)


def history(period: float) -> float:
    """The seconds from which a forecast's state is estimated."""
    return max(0.1, 5 * period)


def forecast(held_out: Windows, before: Model, after: Model) -> Forecast:
    """Each model estimates the state from the start of a window, and runs on for HORIZON with only the commands."""
    seconds = history(max(log.period for log in held_out.logs)) + HORIZON
    shifts = np.linspace(0, held_out.seconds - seconds, _STARTS)
    starts = {
        (owner, np.searchsorted(held_out.logs[owner].time, begin + shift, "right") - 1)
        for owner, begin in zip(held_out.owner, held_out.time[:, 0], strict=True)
        for shift in np.maximum(shifts, 0)
    }
    owner, first = np.array(sorted(starts)).T
    windows = Windows(held_out.logs, owner, first, seconds, held_out.step, held_out.balance)
    # The sample nearest to HORIZON before the last.
    origin = np.abs(windows.elapsed - (windows.elapsed[:, -1:] - HORIZON)).argmin(axis=1)
    past = windows.used & (np.arange(windows.used.shape[1]) <= origin[:, None])
    old, new = (windows.predict(model, windows.fit_states(model, past)[0]) for model in (before, after))
    return Forecast(owner, windows.time, origin, windows.measured, old, new)
