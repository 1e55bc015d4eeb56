"""What a run gives, and its files."""

import csv
import functools
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuro.compiled.threads import Threads
from neuro.io.config import to_dict
from neuro.io.files import as_text, atomic
from neuro.io.formats import Format
from neuro.io.notebook import as_html
from rip_env.controllers.neural import Controller, save_champions
from rip_env.evaluation.attribution import Attribution
from rip_env.evaluation.report import Report, evaluate
from rip_env.evaluation.verdict import Verdict, verdict_of
from rip_env.runs import folder as files
from rip_env.training.request import Request

if TYPE_CHECKING:
    import pandas as pd

SUMMARY = Format("summary", megabytes=1, migrations=(dict,))  # version 2 has more of the verdict


@dataclass(frozen=True, repr=False)
class EvolutionResult:
    """What `evolve_controller` gives.

    Parameters
    ----------
    controller : Controller
        The best that was found.
    rows : list of dict
        The history's rows.
    report : Report
        What `evaluate` says of the controller, at the uncertainty that it was evolved for.
    champions : dict of int to Controller
        Every best controller so far, by the generation at which it took over.
    verdict : Verdict
        Whether it ``passes`` as firmware would run it, with its ``trials``, its ``unsolved`` scenarios, its
        ``analysis``, its ``endurance`` and the ``reasons`` for a failure.

    Attributes
    ----------
    history : pandas.DataFrame
        A row for each generation.
    holds : bool
        Whether it passes its verdict.
    blame : Attribution or None
        After a run for hardware that holds too few trials, the ``fault`` that beats it most often and its ``cure``.
    """

    controller: Controller
    rows: list[dict[str, Any]]
    report: Report
    champions: dict[int, Controller]
    verdict: Verdict

    @functools.cached_property
    def history(self) -> "pd.DataFrame":
        import pandas as pd  # it would add a fifth to the command's memory

        return pd.DataFrame(self.rows)

    @property
    def holds(self) -> bool:
        return self.verdict.passes

    @property
    def blame(self) -> Attribution | None:
        return self.verdict.blame

    def _repr_html_(self) -> str:
        outcome = "passes its verdict, in simulation." if self.holds else f"fails its verdict. {self.verdict.reasons}"
        size = f"{len(self.controller.network.links)} links after {len(self.rows):,} generations"
        return as_html(f"It has {size}, and {outcome}", *self.report.describe())

    def __repr__(self) -> str:
        report = self.report
        return f"EvolutionResult({len(self.rows)} generations: solved={report.solved}, cost={report.cost:.3f})"


def result_of(
    champions: dict[int, Controller], rows: list[dict[str, Any]], threads: Threads, folder: Path | None
) -> EvolutionResult:
    """With a `folder`, it saves the controller, the champions and the plots there while the verdict runs."""
    controller = champions[max(champions)]
    report = evaluate(controller, threads=threads.count)
    verdict = threads.begin(lambda: verdict_of(controller, threads.count, report))
    if folder:
        controller.save(folder / files.CONTROLLER_FILE, overwrite=True)
        save_champions(folder / files.CHAMPIONS_FILE, champions)
        _save_plots(folder, controller, report, rows)
    return EvolutionResult(controller, rows, report, champions, verdict())


def write_summary(folder: Path, request: Request, result: EvolutionResult, seconds: float) -> None:
    """And the history, into a folder that the run has claimed."""
    with atomic(folder / files.HISTORY_FILE) as file:
        file.write(_as_csv(result.rows).encode())
    run = {
        "preset": request.preset,
        "seed": request.seed,
        "generations": len(result.rows),
        "connections": len(result.controller.network.links),
        "seconds": round(seconds, 2),
        "config": to_dict(request.config),
        "holds": result.holds,
        "endurance": result.verdict.endurance._asdict(),
        "requirements_met": result.verdict.met,
        "worst_fault": result.blame and result.blame.fault,
    }
    SUMMARY.save_json(folder / files.SUMMARY_FILE, result.report.to_dict() | run)


def _as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """NaN is an empty cell. A run that an older release began may lack some columns in its first rows."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: as_text(value) for key, value in row.items() if value == value} for row in rows)
    return text.getvalue()


def _save_plots(folder: Path, controller: Controller, report: Report, rows: list[dict[str, Any]]) -> None:
    from neuro.io.plots import save_figure
    from rip_env.plots.learning import plot_phases
    from rip_env.plots.network import plot_controller

    figures = report.plot(), plot_phases(rows), plot_controller(controller)
    for figure, name in zip(figures, files.PLOT_FILES, strict=True):
        save_figure(figure, folder / name, overwrite=True)
