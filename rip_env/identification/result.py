"""What `identify` returns, with its predictions of held-out windows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import tomli_w
from numpy.typing import NDArray

from neuro.io.config import to_dict
from neuro.io.files import PathLike, atomic
from neuro.io.outputs import check_output
from rip_env.identification.conventions import Conventions
from rip_env.identification.logs import Floats, Log
from rip_env.identification.model import BACKLASH, LOSSES, Model, redundant, value_of
from rip_env.identification.windows import Windows
from rip_env.physics.rig import Rig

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


if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Identification:
    """What `identify` gives.

    Parameters
    ----------
    rig, start : Rig
        The fitted rig, and the one that the fit began from.
    fitted, undetermined : tuple of str
        The keys of the rig file that were fitted, like "arm.damping", and those that the logs do not show, which keep
        the start's values.
    conventions : tuple of Conventions
        Each log's units, signs and zero.
    delay : float
        Seconds from a logged command to the motor, or 0 if none shows.
    notes : tuple of str
        What was assumed or left out.
    logs : tuple of Log
        The logs, in the project's conventions.
    forecast : Forecast
        The predictions for the held-out windows.
    errors : dict of str to float
        Each fitted key's standard error, in that key's unit, given the keys that are not fitted.
    zeros : tuple of (float, float)
        Each log's reading of the pendulum at upright, after its conventions, and the standard error of that, in rad.
        Both are NaN for a log that never comes near upright.

    Attributes
    ----------
    error_before, error_after : (float, float)
        Each rig's RMS error 0.1 s ahead on held-out windows, in rad, for the arm and the pendulum.
    """

    rig: Rig
    start: Rig
    fitted: tuple[str, ...]
    undetermined: tuple[str, ...]
    conventions: tuple[Conventions, ...]
    delay: float
    notes: tuple[str, ...]
    logs: tuple[Log, ...]
    forecast: Forecast
    errors: dict[str, float] = field(default_factory=dict)
    zeros: tuple[tuple[float, float], ...] = ()

    @property
    def error_before(self) -> tuple[float, float]:
        """The start rig's RMS error 0.1 s ahead on held-out windows, in rad: arm, pendulum."""
        return self.forecast.error(self.forecast.before)

    @property
    def error_after(self) -> tuple[float, float]:
        """The same for the fitted rig."""
        return self.forecast.error(self.forecast.after)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the fitted rig as TOML, with the standard errors as comments.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        overwrite : bool, default False
            Whether to replace a file that is there.
        """
        lines = [
            f"# SI units. Fitted by rip-env identify: {', '.join(self.fitted) or 'nothing'}.",
            "# ± is one standard error, given the keys that were not fitted.",
        ]
        tables, known = to_dict(self.rig), verdicts(self)
        lines.append(tomli_w.dumps({"name": tables.pop("name")}).rstrip("\n"))
        for table, values in tables.items():
            lines += ["", f"[{table}]"]
            for name, value in values.items():
                key = f"{table}.{name}".removesuffix("_steps")
                is_absent = not value and key in (*LOSSES, BACKLASH)
                if value is not None and (key in known or not is_absent):  # a stepper lacks some losses
                    error = f"± {self.errors[key]:.2g}, " if key in self.errors else ""
                    comment = f"  # {error}{known[key]}" if key in known else ""
                    lines.append(tomli_w.dumps({name: value}).rstrip("\n") + comment)
        check_output(path, overwrite)
        with atomic(path) as file:
            file.write("\n".join([*lines, ""]).encode())

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the measured angles against the predicted ones.

        Parameters
        ----------
        ax : 2 × 3 array of Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from rip_env.identification.picture import plot_identification

        heading = f"{self.rig.name[:50]}, fitted from {self.start.name[:50]}"
        return plot_identification(self.logs, self.forecast, heading, self.rig.motor, ax)

    def __repr__(self) -> str:
        errors = (f"{1000 * a:.1f} / {1000 * b:.1f}" for a, b in (self.error_before, self.error_after))
        return f"Identification({self.rig.name!r}, error {' → '.join(errors)} mrad)"


def verdicts(result: Identification) -> dict[str, str]:
    """What the logs say of each key, for the table and the rig file."""
    known = dict.fromkeys(redundant(result.rig), "left alone: no log can determine it")
    for key in result.undetermined:
        known[key] = f"left alone: not determined {'by this log' if value_of(result.rig, key) else 'apart from 0'}"
    for key in result.fitted:
        if key in known:
            known[key] = "moved, to keep the others physical"
        elif 2 * result.errors.get(key, 0) > value_of(result.rig, key):
            known[key] = "fitted, but not determined apart from 0"
        else:
            known[key] = "fitted"
    return dict(sorted(known.items()))
