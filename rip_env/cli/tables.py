"""Results, printed."""

import math

import typer
from pydantic_core import to_json

from neuro.support.console import print_table, say, show
from rip_env.controllers.neural import Controller
from rip_env.evaluation.comparison import Comparison
from rip_env.evaluation.report import Report
from rip_env.evaluation.trajectory import Trajectory
from rip_env.evaluation.verdict import Verdict
from rip_env.physics.rig import Rig

_RUN_COLUMNS = ("solved", "quiet", "cost", "settling\n(s)", "peak arm\n(rad)", "revolutions")


def _run_columns(rig: Rig) -> list[str]:
    return [*_RUN_COLUMNS, "RMS\n" + ("volts" if rig.motor.unit == "V" else rig.motor.unit)]


def print_json(data: object) -> None:
    typer.echo(to_json(data, indent=2, inf_nan_mode="null"))


def yes_no(flag: bool) -> str:
    return "yes" if flag else "NO"


def cost_text(cost: float) -> str:
    return f"{cost:.3f}" if math.isfinite(cost) else "diverged"


def run_cells(run: Trajectory) -> list[str]:
    settling = "-" if run.settling_time is None else f"{run.settling_time:.2f}"
    sizes = f"{run.peak_arm:.2f}", str(run.revolutions), f"{run.rms_volts:.2f}"
    cost = "end stop" if run.hit_stop else cost_text(run.cost)
    return [yes_no(run.solved), yes_no(run.quiet), cost, settling, *sizes]


def print_report(report: Report) -> None:
    show(f"Rig: {report.rig.name}")
    rows = [[name, *run_cells(run)] for name, run in report.runs.items()]
    total = ["all four", yes_no(report.solved), yes_no(report.quiet), cost_text(report.cost)]
    print_table(["scenario"], _run_columns(report.rig), [*rows, total])
    show(
        f"Unseen starts solved: {report.unseen_solved:.1%} of {report.unseen_starts:,}, "
        f"at a mean cost of {cost_text(report.unseen_cost)}"
    )
    show(report.hardware.describe(report.rig, report.uncertainty))


def _overall(report: Report) -> list[str]:
    unseen = f"{report.unseen_solved:.1%}", cost_text(report.unseen_cost)
    return [cost_text(report.cost), *unseen, f"{report.hardware.held:.1%}"]


def print_comparison(comparison: Comparison, hardware: bool) -> None:
    run = next(iter(comparison.runs.values()))
    push = "" if run.push_time is None else f", pushed at {run.push_time:g} s"
    uncertainty = next(iter(comparison.reports.values())).uncertainty
    start = f"{run.name}{push}{', as a hardware trial' * hardware}"
    show(f"Rig: {run.rig.name}. Start: {start}. Uncertainty of the hardware trials: {uncertainty}.")
    rows = [[name, *run_cells(comparison.runs[name]), *_overall(report)] for name, report in comparison.reports.items()]
    overall = "4-scenario\ncost", "unseen\nsolved", "unseen\ncost", "hardware\nheld"
    print_table(["controller"], [*_run_columns(run.rig), *overall], rows)


def print_export_verdict(controller: Controller, verdict: Verdict) -> None:
    show(verdict.trials.describe(controller.rig, verdict.uncertainty))
    if not controller.rate_filter:
        say("It was evolved on exact rates, and the header has to estimate them from the angles.", "yellow")
    if not verdict.passes:
        say(f"It fails its verdict, and is likely to fail on a real rig. {verdict.reasons}", "yellow")
