"""What the report says, and its file."""

from collections.abc import Iterator
from importlib import metadata
from typing import Any

import jinja2

from neuro.support.config import to_dict
from neuro.support.files import PathLike
from neuro.support.outputs import write_derived
from rip_env.analysis.loop import Analysable
from rip_env.controllers.classical import LQR, EnergySwingUp
from rip_env.controllers.neural import Controller
from rip_env.evaluation.cells import RECORD_COLUMNS, record_cells, run_cells, run_columns
from rip_env.evaluation.report import evaluate
from rip_env.evaluation.tolerance import OURS, Tolerance
from rip_env.evaluation.trials import only_balances
from rip_env.evaluation.verdict import NEEDED, Verdict, advice, as_exported, judge
from rip_env.physics.rig import Rig
from rip_env.report import pictures
from rip_env.task.scenarios import BALANCING, SCENARIOS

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


def write_report(controller: Analysable, path: PathLike, overwrite: bool = False) -> Verdict:
    """All of it is about what would be flashed, which estimates the rates."""
    flashed = as_exported(controller) if isinstance(controller, Controller) else controller
    rig, report = controller.rig, evaluate(flashed)
    verdict = judge(flashed, report=report)
    baseline = EnergySwingUp(rig, report.uncertainty)
    records = {OURS: report, baseline.name: evaluate(baseline)}
    tolerance = Tolerance.of(flashed, rig, report.uncertainty)
    runs = [report.runs[name] for name in (BALANCING if only_balances(controller) else SCENARIOS)]
    values: dict[str, Any] = {
        "version": metadata.version("rip-neuro"),
        "rig": rig,
        "rig_tables": dict(_rig_tables(rig)),
        "kind": controller.name if isinstance(controller, LQR) else "An evolved controller",
        "verdict": verdict,
        "needed": NEEDED[verdict.uncertainty],
        "advice": "" if verdict.passes else advice(controller, verdict),
        "report": report,
        "gains": [[name, *(f"{gain:.3g}" for gain in row)] for name, row in verdict.analysis.gains.iterrows()],
        "loop_pictures": pictures.loop_pictures(verdict.analysis),
        "run_columns": run_columns(rig),
        "run_rows": [[run.name, *run_cells(run)] for run in runs],
        "run_pictures": pictures.run_pictures(runs),
        "animation": pictures.animation(runs[len(runs) // 2]),
        "record_columns": RECORD_COLUMNS,
        "record_rows": [[name, *record_cells(each)] for name, each in records.items()],
        "tolerance": tolerance,
        "tolerance_pictures": pictures.tolerance_pictures(tolerance),
        "network": isinstance(flashed, Controller) and pictures.network_picture(flashed),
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
