"""The report. Each panel of a picture is an image of its own, so that it flows into a phone's width or onto a page."""

from collections.abc import Iterator
from importlib import metadata
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from neuro.io.config import to_dict
from neuro.io.files import PathLike
from neuro.io.outputs import write_derived
from neuro.io.plots import as_image
from rip_env.controllers import Actor
from rip_env.controllers.neural import Controller
from rip_env.controllers.own import made_for
from rip_env.controllers.traced import only_balances
from rip_env.evaluation.analysis import Analysis, gains_table
from rip_env.evaluation.cells import run_cells, run_columns
from rip_env.evaluation.comparison import records
from rip_env.evaluation.report import evaluate
from rip_env.evaluation.tolerance import OURS, Tolerance
from rip_env.evaluation.trajectory import Trajectory
from rip_env.evaluation.verdict import Verdict, advice, as_exported, verdict_of
from rip_env.physics.rig import Rig, RigLike
from rip_env.playground.page import Playground, check_page
from rip_env.plots.adaptation import plot_adaptation
from rip_env.plots.network import plot_controller
from rip_env.plots.time_series import plot_trajectories, time_shown, verdict
from rip_env.plots.tolerance import draw_sweep
from rip_env.simulation.scenarios import BALANCING, SCENARIOS
from rip_env.training.baselines import EnergySwingUp

_KINDS = {"evolved controller": "An evolved controller", "regulator": "A regulator"}  # the rest are proper names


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


def adaptation_picture(controller: Controller) -> Picture:
    return Picture(as_image(plot_adaptation(controller)), "What it learns on a weak, a nominal and a strong drive")


_UNITS = {
    key: unit
    for unit, keys in {
        "m": "length center_of_mass",
        "kg": "mass",
        "kg·m²": "inertia_about_axis inertia_about_com",
        "N·m·s/rad": "damping",
        "N·m/rad": "spring",
        "N·m": "friction",
        "Ω": "resistance",
        "N·m/A": "torque_constant",
        "V·s/rad": "back_emf_constant",
        "V": "max_voltage",
        "A": "max_current",
        "rad/s²": "max_acceleration",
        "rad/s": "max_speed",
        "rad": "arm_limit",
        "s": "period delay",
        "a turn": "steps encoder_counts arm_counts pendulum_counts",
    }.items()
    for key in keys.split()
}


def write_report(
    controller: Actor | PathLike, path: PathLike, *, rig: RigLike | None = None, overwrite: bool = False
) -> Verdict:
    """Write one HTML file about a controller as it would be flashed, in which you can also push it.

    Parameters
    ----------
    controller : controller, str or path
        One of ours, an object with ``reset()`` and ``act(state)`` that can be traced, a file or a run's folder.
    path : str or path
        The file to write, ending in .html.
    rig : Rig, str or path, optional
        The rig that it will drive, if it has none of its own.
    overwrite : bool, default False
        Whether to replace a file that is not an unedited report.

    Returns
    -------
    Verdict
        Whether it ``passes``, with its ``trials``, its ``analysis`` and the ``reasons`` for a failure.
    """
    check_page(path, overwrite)
    controller = made_for(controller, rig)
    flashed = as_exported(controller) if isinstance(controller, Controller) else controller
    rig, report = controller.rig, evaluate(flashed)
    verdict = verdict_of(flashed, report=report)
    baseline = EnergySwingUp(rig, report.uncertainty)
    tolerance = Tolerance.of(flashed, rig, report.uncertainty)
    runs = [report.runs[name] for name in (BALANCING if only_balances(controller) else SCENARIOS)]
    values: dict[str, Any] = {
        "version": metadata.version("rip-neuro"),
        "rig": rig,
        "rig_tables": dict(_rig_tables(rig)),
        "kind": _KINDS.get(controller.name, controller.name),
        "verdict": verdict,
        "advice": "" if verdict.passes else advice(controller, verdict),
        "report": report,
        "gains": gains_table(verdict.analysis),
        "loop_pictures": loop_pictures(verdict.analysis),
        "run_columns": run_columns(rig),
        "run_rows": [[run.name, *run_cells(run)] for run in runs],
        "run_pictures": run_pictures(runs),
        "playground": Playground({controller.name: flashed}, rig, hardware=True).parts,
        "records": records({OURS: report, baseline.name: evaluate(baseline)}),
        "tolerance": tolerance,
        "tolerance_pictures": tolerance_pictures(tolerance),
        "network": isinstance(flashed, Controller) and network_picture(flashed),
        "adaptation": isinstance(flashed, Controller) and flashed.law.adapts and adaptation_picture(flashed),
        "equations": isinstance(flashed, Controller) and flashed.equations(),
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rip_env.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("report.html.jinja").render(values)
    write_derived(path, page, overwrite)
    return verdict


def _rig_tables(rig: Rig) -> Iterator[tuple[str, list[list[str]]]]:
    """The tables of its file: each key, its value and its unit."""
    units = _UNITS | {"dead_zone": rig.motor.unit}
    for name in ("arm", "pendulum", "motor", "hardware"):
        given = {key: value for key, value in to_dict(getattr(rig, name)).items() if value is not None}
        texts = {key: value if isinstance(value, str) else f"{value:.6g}" for key, value in given.items()}
        yield name, [[key, f"{text} {units.get(key, '')}"] for key, text in texts.items()]
