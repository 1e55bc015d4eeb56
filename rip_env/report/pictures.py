"""The report's pictures. Each panel is an image of its own, so that they flow into a phone's width or onto a page."""

import base64
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from neuro.support.plots import as_image
from rip_env.analysis.loop import Analysis
from rip_env.controllers.neural import Controller
from rip_env.controllers.picture import plot_controller
from rip_env.drawing.animation import gif
from rip_env.drawing.time_series import plot_trajectories, time_shown, verdict
from rip_env.evaluation.tolerance import Tolerance
from rip_env.evaluation.trajectory import Trajectory
from rip_env.plots.tolerance import draw_sweep

_LONGEST_FILM = 4.0  # s


class Picture(NamedTuple):
    address: str
    text: str  # for a reader who cannot see it


def _panel(width: float, height: float, rows: int = 1, left: float = 0.75, top: float = 0.5) -> tuple[Figure, Any]:
    """In inches. Fixed margins take half the time that a layout engine does."""
    figure = Figure((width, height))
    margins = {"left": left / width, "right": 1 - 0.15 / width, "bottom": 0.55 / height, "top": 1 - top / height}
    return figure, figure.subplots(rows, sharex=True, gridspec_kw=margins | {"hspace": 0.12})


def loop_pictures(analysis: Analysis) -> list[Picture]:
    figures, axes = zip(*(_panel(4.8, height, top=0.35) for height in (3.6, 3.6, 2.8, 2.8)), strict=True)
    analysis.plot(axes)
    return [Picture(as_image(figure), each.get_title()) for figure, each in zip(figures, axes, strict=True)]


def run_pictures(runs: list[Trajectory]) -> list[Picture]:
    pictures, until = [], time_shown(runs)
    for run in runs:
        figure, axes = _panel(4.8, 4.6, rows=3)
        plot_trajectories([run], axes, until)
        axes[0].get_legend().remove()  # it would hide the curves, so the text names the colours
        pictures.append(Picture(as_image(figure), f"{run.name}: {verdict(run)}"))
    return pictures


def tolerance_pictures(tolerance: Tolerance) -> list[Picture]:
    pictures = []
    for sweep in tolerance.sweeps:
        figure, axes = _panel(3.3, 2.5, left=0.65)
        draw_sweep(axes, sweep)
        axes.set_ylabel("trials held (%)")
        pictures.append(Picture(as_image(figure), axes.get_title()))
    return pictures


def network_picture(controller: Controller) -> Picture:
    return Picture(as_image(plot_controller(controller)), "The network's links and their weights")


def animation(run: Trajectory) -> Picture:
    data = gif(run, min(time_shown([run]), _LONGEST_FILM), speed=1.0, size=360)
    return Picture("data:image/gif;base64," + base64.b64encode(data).decode(), f"The {run.name} scenario, in real time")
