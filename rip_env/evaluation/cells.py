"""Figures as the cells of a table, for the terminal and for the report."""

import math
from collections.abc import Mapping

from neuro.io.notebook import Table
from rip_env.physics.rig import Rig
from rip_env.simulation.recording import Recording


def yes_no(flag: bool) -> str:
    return "yes" if flag else "NO"


def cost_text(cost: float) -> str:
    return f"{cost:.3f}" if math.isfinite(cost) else "diverged"


def run_columns(rig: Rig) -> list[str]:
    unit = "volts" if rig.motor.unit == "V" else rig.motor.unit
    return ["solved", "quiet", "cost", "settling\n(s)", "peak arm\n(rad)", "revolutions", f"RMS\n{unit}"]


def run_cells(run: Recording) -> list[str]:
    settling = "-" if run.settling_time is None else f"{run.settling_time:.2f}"
    sizes = f"{run.peak_arm:.2f}", str(run.revolutions), f"{run.rms_volts:.2f}"
    cost = "end stop" if run.hit_stop else cost_text(run.cost)
    return [yes_no(run.solved), yes_no(run.quiet), cost, settling, *sizes]


def runs_table(runs: Mapping[str, Recording], label: str) -> list[str | Table]:
    """After what was drawn for them, if anything was."""
    first = next(iter(runs.values()))
    columns, rows = run_columns(first.rig), [[name, *run_cells(run)] for name, run in runs.items()]
    if first.task.set_points:
        columns.append("RMS error\n(rad)")
        rows = [[*row, f"{run.tracking_error:.3f}"] for row, run in zip(rows, runs.values(), strict=True)]
    table = Table([label], columns, rows)
    return [first.drawn.describe(first.rig), table] if first.drawn else [table]
