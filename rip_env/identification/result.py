"""What `identify` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import tomli_w

from neuro.support.config import to_dict
from neuro.support.files import PathLike, atomic
from rip_env.identification.conventions import Conventions
from rip_env.identification.forecast import Forecast
from rip_env.identification.logs import Log
from rip_env.physics.rig import Rig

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

    @property
    def error_before(self) -> tuple[float, float]:
        """The start rig's RMS error 0.1 s ahead on held-out windows, in rad: arm, pendulum."""
        return self.forecast.error(self.forecast.before)

    @property
    def error_after(self) -> tuple[float, float]:
        """The same for the fitted rig."""
        return self.forecast.error(self.forecast.after)

    def save(self, path: PathLike) -> None:
        """Write the fitted rig as TOML.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        """
        tables = to_dict(self.rig)
        for name in ("arm", "hardware"):
            tables[name] = {key: value for key, value in tables[name].items() if value is not None}
        heading = f"# SI units. Fitted by rip-env identify: {', '.join(self.fitted) or 'nothing'}.\n"
        with atomic(path) as file:
            file.write((heading + tomli_w.dumps(tables)).encode())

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
        return plot_identification(self.logs, self.forecast, heading, ax)

    def __repr__(self) -> str:
        errors = (f"{1000 * a:.1f} / {1000 * b:.1f}" for a, b in (self.error_before, self.error_after))
        return f"Identification({self.rig.name!r}, error {' → '.join(errors)} mrad)"
