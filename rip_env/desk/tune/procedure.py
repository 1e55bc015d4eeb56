"""`tune`: run any-rig, fit, evolve, run the result, and keep what did best."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from neuro.errors import InputError, Refusal
from neuro.io.console import say, show
from neuro.io.plots import save_figure
from rip_env.controllers.neural import ANY_RIG, CONTROLLER_FILE, Controller
from rip_env.desk.showing import print_run
from rip_env.desk.tune.stations import Station
from rip_env.evaluation.recorded import RunVerdict
from rip_env.identification.procedure import identify
from rip_env.physics.rig import Rig, load_rig
from rip_env.runs.folder import RUN_FILES, holds_run
from rip_env.runs.result import EvolutionResult
from rip_env.simulation.task import TASK

RIG_FILE, FIT_PICTURE, REPORT_FILE = "rig.toml", "rig.png", "report.html"
_ROUNDS = ("tuned-1", "tuned-2")  # each has a run's folder and a log
_EFFORT = 10.0  # the weight of the final RMS command, as a share of the limit, beside the cost
_NOISY = 2.0  # times the RMS command that the trials predict
_AS_RECORDED = {"time_unit": "s", "angle_unit": "rad", "volts_scale": 1.0}

Evolve = Callable[[Rig, Path], EvolutionResult]


class Tried(NamedTuple):
    name: str
    controller: Controller
    verdict: RunVerdict | None  # None if nothing was recorded
    is_whole: bool  # whether it ran to its end

    @property
    def held(self) -> bool:
        return bool(self.verdict and self.verdict.held and self.is_whole)

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Lower is better."""
        run = self.verdict
        return not self.held, not self.is_whole, run.cost + _EFFORT * run.rms / run.expected.limit if run else 0.0


def check_folder(folder: Path, overwrite: bool) -> None:
    logs = (f"{name}.csv" for name in (ANY_RIG, *_ROUNDS))
    is_used = holds_run(folder) or any((folder / name).exists() for name in (*logs, *_ROUNDS, RIG_FILE, REPORT_FILE))
    if is_used and not overwrite:
        raise InputError(f"{folder} already holds a run or its logs. Choose another --out, or add --overwrite")


def tune(station: Station, general: Controller, folder: Path, evolve: Evolve) -> list[Tried]:
    """Every controller that ran, with the best first. The folder is then that one's run."""
    say(f"Step 1: {ANY_RIG} swings the rig up.", "bold")
    tried = [_try(station, ANY_RIG, general, folder)]
    if not tried[0].verdict:
        raise Refusal("the rig did not run, so there is nothing to fit")
    _remove_earlier_results(folder)
    for name in _ROUNDS:
        try:
            controller = _evolved(tried, folder / name, evolve)
        except InputError as error:
            say(f"That gave no controller: {error}.", "yellow")
            break
        say(f"Step {3 * len(tried) + 1}: {name} runs on the rig.", "bold")
        tried.append(_try(station, name, controller, folder))
        if not (tried[-1].verdict and _is_poor(tried)):
            break
    tried.sort(key=lambda each: (not each.verdict, each.rank))
    _keep(tried[0], folder)
    return tried


def _try(station: Station, name: str, controller: Controller, folder: Path) -> Tried:
    recorder = station.run(controller, folder / f"{name}.csv", TASK.seconds)
    return Tried(name, controller, print_run(recorder), not recorder.problem)


def _is_poor(tried: list[Tried]) -> bool:
    first, last = tried[0], tried[-1]
    is_noisy = bool(last.verdict and last.verdict.rms > _NOISY * last.verdict.expected.rms)
    return not last.held or is_noisy or last.rank > first.rank


def _evolved(tried: list[Tried], out: Path, evolve: Evolve) -> Controller:
    """For the fit of all logs so far, which starts from the last fit."""
    say(f"Step {3 * len(tried) - 1}: fitting a rig to {'the log' if len(tried) == 1 else 'both logs'}.", "bold")
    logs = [out.with_name(f"{each.name}.csv") for each in tried]
    fit = identify(logs, tried[-1].controller.rig, name=out.resolve().parent.name[:200] or "tuned", **_AS_RECORDED)
    for note in fit.notes:
        say(note, "yellow")
    fit.save(out / RIG_FILE, overwrite=True)
    save_figure(fit.plot(), out / FIT_PICTURE, overwrite=True)
    say(f"Step {3 * len(tried)}: evolving a controller for it.", "bold")
    result = evolve(load_rig(out / RIG_FILE), out)
    show(result.verdict.describe_trials())
    if not result.holds:
        raise Refusal(f"it fails its verdict, so it was not run. {result.verdict.reasons.rstrip('.')}")
    return result.controller


def _remove_earlier_results(folder: Path) -> None:
    """Only our own files go, and only once a new log has been recorded."""
    for place in (folder, *(folder / name for name in _ROUNDS)):
        for name in (*RUN_FILES, RIG_FILE, FIT_PICTURE):
            (place / name).unlink(missing_ok=True)
    for name in (REPORT_FILE, *(f"{name}.csv" for name in _ROUNDS)):
        (folder / name).unlink(missing_ok=True)


def _keep(best: Tried, folder: Path) -> None:
    """any-rig has no fit of its own, so the first goes with it."""
    is_general = best.name == ANY_RIG
    source = folder / (_ROUNDS[0] if is_general else best.name)
    for name in (RIG_FILE, FIT_PICTURE, *(() if is_general else RUN_FILES)):
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)
    if is_general:
        best.controller.save(folder / CONTROLLER_FILE, overwrite=True)
