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
    rig: Rig
    start: Rig
    fitted: tuple[str, ...]  # keys of the rig file, like "arm.damping"
    undetermined: tuple[str, ...]  # those that these logs do not show, which keep the start's values
    conventions: tuple[Conventions, ...]  # of each log
    delay: float  # s, from a logged command to the motor; 0 if none shows
    notes: tuple[str, ...]  # what was assumed or left out
    logs: tuple[Log, ...]  # in the project's conventions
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
        """Write the fitted rig as TOML."""
        tables = to_dict(self.rig)
        tables["hardware"] = {key: value for key, value in tables["hardware"].items() if value is not None}
        heading = f"# SI units. Fitted by rip-env identify: {', '.join(self.fitted) or 'nothing'}.\n"
        with atomic(path) as file:
            file.write((heading + tomli_w.dumps(tables)).encode())

    def plot(self, ax: Any = None) -> "Figure":
        """Measured against predicted. `ax` is 2 × 3 axes."""
        from rip_env.drawing.identification import plot_identification

        return plot_identification(self, ax)

    def __repr__(self) -> str:
        errors = (f"{1000 * a:.1f} / {1000 * b:.1f}" for a, b in (self.error_before, self.error_after))
        return f"Identification({self.rig.name!r}, error {' → '.join(errors)} mrad)"
