"""`analyze`, and what it gives."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neuro.errors import InputError
from neuro.io.notebook import Table, as_html
from rip_env.controllers import Actor
from rip_env.controllers.neural import Controller
from rip_env.controllers.own import traced
from rip_env.controllers.traced import TracedController
from rip_env.evaluation.divergence import simulated_margins
from rip_env.evaluation.linearization import linearized
from rip_env.evaluation.margins import Margins, loop_of, margins_of
from rip_env.evaluation.trajectory import rig_for
from rip_env.physics.rig import Rig, RigLike
from rip_env.simulation.conditions import START_FIELDS
from rip_env.training.baselines import LQR

if TYPE_CHECKING:
    import control
    import pandas as pd
    from matplotlib.figure import Figure

_SLOW = 0.1  # s: memory that lasts longer than this hardly moves while a lean is caught


class Analysis:
    """A closed loop at upright, as `analyze` gives it. ``print`` shows its figures.

    Parameters
    ----------
    controller : controller
        The controller, as it was traced.
    rig : Rig
        The rig that it closes the loop around.

    Attributes
    ----------
    stable : bool
        Whether every pole is inside the unit circle.
    poles : ndarray of complex
        Those of the closed loop, in z, with the largest first.
    gain_margins : (float, float)
        The least and the most factor on the drive's gain between which the loop is stable. For an unstable loop they
        are those of the nearest stable range, or NaN if there is none.
    delay_margin, phase_margin : float
        The added delay in seconds, and the turn of phase in degrees, at which it goes unstable. They are 0 if it is.
    gains : pandas.DataFrame
        The equivalent K of u = −K x beside the `LQR`'s, with a column for each of θ, α, θ̇ and α̇. In the first row
        the past commands have settled, and memory that lasts over 0.1 s has not yet moved.
    notes : list of str
        What was linearised, where the controller is not smooth at upright.
    """

    def __init__(self, controller: TracedController, rig: Rig) -> None:
        self.controller, self.rig = controller, rig
        self._linear = linearized(controller, rig)
        self._loop = loop_of(rig, self._linear.gains)
        poles = np.linalg.eigvals(self._loop.closed()[0]).astype(complex)
        self.poles: NDArray[np.complex128] = poles[np.argsort(-np.abs(poles), kind="stable")]

    @functools.cached_property
    def margins(self) -> Margins:
        if not self._linear.rests:
            return Margins(False, abs(self.poles[0]), math.nan, math.nan, 0.0, 0.0)
        return margins_of(self.rig, self._linear.gains)

    @property
    def stable(self) -> bool:
        return self.margins.stable

    @property
    def gain_margins(self) -> tuple[float, float]:
        return self.margins.least_gain, self.margins.most_gain

    @property
    def delay_margin(self) -> float:
        return self.margins.delay

    @property
    def phase_margin(self) -> float:
        return self.margins.phase

    @property
    def gains(self) -> "pd.DataFrame":
        import pandas as pd

        system = self._linear.gains.system[0]
        is_fast = np.diag(system)[:-1] < math.exp(-self.rig.period / _SLOW)
        rows = {"this controller": _settled(system, is_fast)}
        if not is_fast.all():
            rows["once its slow memory settles"] = _settled(system, np.ones_like(is_fast))
        return pd.DataFrame(rows | {"LQR": LQR(self.rig).gain}, list(START_FIELDS)).T

    @functools.cached_property
    def notes(self) -> list[str]:
        controller, linear, notes = self.controller, self._linear, []
        if not linear.rests:
            return ["The controller comes to no rest with the pendulum upright, so the loop counts as unstable."]
        if linear.learning:
            values = ", ".join(f"{name} = {series[-1]:.3g}" for name, series in linear.learning.slow.items())
            notes.append(f"It adapts. This is the loop after it has swung the rig up, and learned {values}.")
        if linear.arm:
            notes.append(f"It rests with the arm {linear.arm:.3g} rad from its target, and was linearised there.")
        if controller.law.cancels_dead_zone:
            notes.append("The drive's dead zone and the controller's inverse of it are taken to cancel.")
        if linear.corners and isinstance(controller, Controller):
            notes.append(
                f"These nodes rest on a corner, where the mean of the two slopes was used: {', '.join(linear.corners)}."
                + (self._with_corners(controller) if controller.mirror else "")
            )
        elif linear.corners:
            notes.append("It has a corner or a jump at upright. A corner got the mean of its slopes, and a jump none.")
        return notes

    def _with_corners(self, controller: Controller) -> str:
        law = self._linear.learning.settled if self._linear.learning else controller.law
        if not (found := simulated_margins(law, self.rig)):
            return " A simulation that keeps the corners diverges."
        return (
            f" A simulation that keeps the corners is stable from {found[0]:.2f} to {found[1]:.2f} times the gain, "
            f"and with {1000 * found[2]:.1f} ms of added delay."
        )

    def to_dict(self) -> dict[str, Any]:
        """Give the margins by name, as ``rip-env evaluate --json`` has them."""
        return {name: getattr(self, name) for name in ("stable", "gain_margins", "delay_margin", "phase_margin")}

    def to_control(self) -> "control.StateSpace":
        """Give the loop, broken at the drive's input, as a python-control system. ``feedback(loop, 1)`` closes it."""
        import control

        loop = self._loop
        return control.ss(loop.A[0], loop.B[:, None], loop.C, 0, self.rig.period, inputs="drive", outputs="feedback")

    def plot(self, ax: Any = None) -> "Figure":
        """Draw the poles, the Nyquist plot and the Bode plot.

        Parameters
        ----------
        ax : four Axes, optional
            For the poles, the Nyquist plot, the gain and the phase. By default a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from rip_env.plots.loop import plot_loop

        return plot_loop(self._loop, self.poles, self.margins, self.rig, ax)

    def __str__(self) -> str:
        return "\n".join([f"{self.margins.describe()}.", *self.notes, self.gains.to_string(float_format="%.3g")])

    def _repr_html_(self) -> str:
        return as_html(f"{self.margins.describe()}.", *self.notes, gains_table(self))

    def __repr__(self) -> str:
        least, most = self.gain_margins
        return f"Analysis({self.rig.name!r}: stable={self.stable}, gain_margins=({least:.2f}, {most:.2f}))"


def gains_table(analysis: Analysis) -> Table:
    rows = [[str(name), *(f"{gain:.3g}" for gain in row)] for name, row in analysis.gains.iterrows()]
    return Table(["K"], ("arm θ", "pendulum α", "dθ/dt", "dα/dt"), rows)


def _settled(system: NDArray[np.float64], settles: NDArray[np.bool_]) -> NDArray[np.float64]:
    """K under a steady state x, once the memory that `settles` has, while the rest stays at 0."""
    kept, state = np.flatnonzero(settles), slice(len(settles), None)
    memory = np.linalg.pinv(np.eye(len(kept)) - system[np.ix_(kept, kept)]) @ system[kept, state]
    return -system[-1, state] - system[-1, kept] @ memory


def analyze(controller: Actor, rig: RigLike | None = None) -> Analysis:
    """Linearise the closed loop at upright, with the rig's period and delay, the rate filter and the network's memory.

    The rates are estimated from the angles, as firmware does. Dry friction and the encoders' steps are left out.
    A controller that adapts first swings the rig up, and its slow nodes are then held at what they have learned.

    Parameters
    ----------
    controller : controller
        One of ours, or an object with ``reset()`` and ``act(state)`` that can be traced.
    rig : Rig, str or path, optional
        The rig that it runs on. By default its own, or else "qube-servo-2".

    Returns
    -------
    Analysis
        The poles, the margins and the equivalent gains.

    Examples
    --------
    >>> import rip_env
    >>> analysis = rip_env.analyze(rip_env.LQR(Q=[1, 4, 0.01, 0.01], R=0.1))
    >>> analysis.stable, len(analysis.poles)
    (True, 7)
    """
    rig = rig_for(controller, rig)
    controller = traced(controller, rig)
    if controller.law.unusable[0]:
        raise InputError("the controller's weights are too large to analyse")
    return Analysis(controller, rig)
