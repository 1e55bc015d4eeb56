"""Figures as the cells of a table, for the terminal and for the report."""

import math

from rip_env.evaluation.report import Report
from rip_env.evaluation.trajectory import Trajectory
from rip_env.evaluation.trials import share_text
from rip_env.physics.rig import Rig

RECORD_COLUMNS = (
    *("4-scenario\ncost", "unseen solved\n(95% interval)", "unseen\ncost", "hardware held\n(95% interval)"),
    *("stable\ngains", "delay\nmargin (ms)", "phase\nmargin"),
)


def yes_no(flag: bool) -> str:
    return "yes" if flag else "NO"


def cost_text(cost: float) -> str:
    return f"{cost:.3f}" if math.isfinite(cost) else "diverged"


def run_columns(rig: Rig) -> list[str]:
    unit = "volts" if rig.motor.unit == "V" else rig.motor.unit
    return ["solved", "quiet", "cost", "settling\n(s)", "peak arm\n(rad)", "revolutions", f"RMS\n{unit}"]


def run_cells(run: Trajectory) -> list[str]:
    settling = "-" if run.settling_time is None else f"{run.settling_time:.2f}"
    sizes = f"{run.peak_arm:.2f}", str(run.revolutions), f"{run.rms_volts:.2f}"
    cost = "end stop" if run.hit_stop else cost_text(run.cost)
    return [yes_no(run.solved), yes_no(run.quiet), cost, settling, *sizes]


def record_cells(report: Report) -> list[str]:
    cost = "end stop" if any(run.hit_stop for run in report.runs.values()) else cost_text(report.cost)
    shares = (report.unseen_solved, report.unseen_starts), (report.hardware.held, report.hardware.trials)
    solved, held = (share_text(*each).replace(" to ", "–") for each in shares)
    cells = [cost, solved, cost_text(report.unseen_cost), held]
    if not (found := report.analysis) or not found.stable:
        return [*cells, "UNSTABLE" if found else "-", "-", "-"]
    gains = "{:.2f} to {:.2f}".format(*found.gain_margins)
    return [*cells, gains, f"{1000 * found.delay_margin:.1f}", f"{found.phase_margin:.0f}°"]
