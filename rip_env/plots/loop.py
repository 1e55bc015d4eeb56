"""A loop's poles, its Nyquist plot and its Bode plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neuro.io.plots import NEGATIVE, POSITIVE, axes_grid, plain
from rip_env.evaluation.margins import Margins, crossovers
from rip_env.physics.rig import Rig
from rip_env.simulation.linear_loop import OpenLoop

Complex = NDArray[np.complex128]
_SLOWEST = 0.01  # rad/s that the Bode plot shows
_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 200))


def plot_loop(loop: OpenLoop, poles: Complex, margins: Margins, rig: Rig, ax: Any = None) -> Figure:
    figure, grid = axes_grid(ax, 2, 2, (11, 7.5), height_ratios=(3, 2))
    plane, nyquist, gain, phase = grid.flat
    rates = np.geomspace(_SLOWEST, 0.99 * np.pi / rig.period, 600)
    response, crossings = loop.response(np.exp(1j * rig.period * rates)), crossovers(loop)
    _poles(plane, poles)
    _nyquist(nyquist, response, margins)
    gain.semilogx(rates, 20 * np.log10(np.abs(response) + 1e-300), color=POSITIVE)
    gain.axhline(0, color="0.4", linewidth=0.8)
    degrees = np.degrees(np.unwrap(np.angle(response)))
    # The turn is chosen so that the phase is near −180° where the curve passes −1.
    degrees -= 360 * np.round((degrees[np.abs(1 + response).argmin()] + 180) / 360)
    phase.semilogx(rates, degrees, color=POSITIVE)
    phase.axhline(-180, color="0.4", linewidth=0.8)
    gain.set(ylabel="gain (dB)", title="Bode plot: gain", ylim=(max(gain.get_ylim()[0], -60), None))
    phase.set(ylabel="phase (degrees)", title=f"Bode plot: phase, with a margin of {margins.phase:.0f}°")
    phase.set_ylim(max(phase.get_ylim()[0], -450), None)
    for axes in (gain, phase):
        for crossing in crossings / rig.period:
            axes.axvline(crossing, color=NEGATIVE, linestyle=":", linewidth=1, label="gain of 1")
        axes.set(xlabel="frequency (rad/s)", xlim=rates[[0, -1]])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    for axes in grid.flat:
        axes.grid(alpha=0.25)
    if ax is None:
        delay = f"stable with {1000 * margins.delay:.1f} ms of added delay" if margins.stable else "UNSTABLE"
        figure.suptitle(plain(f"The loop at upright on {rig.name}: {delay}"))
    return figure


def _poles(axes: Axes, poles: Complex) -> None:
    axes.plot(_CIRCLE.real, _CIRCLE.imag, color="0.4", linewidth=0.8)
    axes.scatter(poles.real, poles.imag, marker="x", c=np.where(np.abs(poles) < 1, POSITIVE, NEGATIVE), zorder=3)
    axes.set(xlabel="real part of z", ylabel="imaginary part", title=f"Poles: the largest is {abs(poles[0]):.4f}")
    axes.set_aspect("equal", "datalim")


def _nyquist(axes: Axes, response: Complex, margins: Margins) -> None:
    axes.plot(_CIRCLE.real, _CIRCLE.imag, color="0.6", linestyle=":", linewidth=0.8)
    axes.plot(response.real, response.imag, color=POSITIVE, label="ω > 0")
    axes.plot(response.real, -response.imag, color=POSITIVE, linestyle="--", linewidth=0.8, label="ω < 0")
    axes.plot(-1, 0, "+", color=NEGATIVE, markersize=12, markeredgewidth=2)
    nearest = np.abs(1 + response[:-1]).argmin()
    tail, head = ((point.real, point.imag) for point in response[nearest : nearest + 2])
    axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": POSITIVE, "mutation_scale": 16})
    reach = 1.25 * np.fmin(np.fmax(1 / max(margins.least_gain, 0.1), 2), 10)  # the crossing that sets the least gain
    stable = f"stable gains {margins.least_gain:.2f} to {margins.most_gain:.2f}"
    axes.set_title(f"Nyquist plot: {'stable at no gain' if np.isnan(margins.least_gain) else stable}")
    axes.set(
        xlabel="real part of L",
        ylabel="imaginary part",
        xlim=(-reach, 1.3),
        ylim=(-0.4 * reach - 0.5, 0.4 * reach + 0.5),
    )
    axes.set_aspect("equal")
    axes.legend(loc="upper right", fontsize=9)
