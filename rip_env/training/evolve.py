"""`evolve_controller`: a search, its checkpoints and its results."""

import itertools
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from neuro.checkpoint import Checkpointer
from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.support.config import parse, to_dict
from neuro.support.files import PathLike, write_csv
from neuro.support.formats import Format
from rip_env.controllers.neural import Controller, save_champions, without_memory
from rip_env.controllers.wiring import label
from rip_env.evaluation.report import Report, evaluate
from rip_env.evaluation.trials import run_trials
from rip_env.evaluation.verdict import NEEDED, Blame, blame, own_uncertainty
from rip_env.physics.rig import RigLike
from rip_env.simulation.realism import Realism
from rip_env.training import folder as files
from rip_env.training.checkpoint import CHECKPOINT
from rip_env.training.compiling import compile_on_two_cores
from rip_env.training.request import ConfigLike, Request
from rip_env.training.search import Search
from rip_env.training.setup import Setup

SUMMARY = Format("summary", megabytes=1)


@dataclass(frozen=True, repr=False)
class EvolutionResult:
    """What `evolve_controller` gives.

    Parameters
    ----------
    controller : Controller
        The best that was found.
    history : pandas.DataFrame
        A row for each generation.
    report : Report
        What `evaluate` says of the controller, at the uncertainty that it was evolved for.
    champions : dict of int to Controller
        Every best controller so far, by the generation at which it took over.
    held_without_memory : float, optional
        After a "robust" run, the share of the report's hardware trials that is held with the network's memory cut.
    blame : Blame, optional
        After a "robust" run that holds too few trials, the ``fault`` that beats it most often and its ``cure``.

    Attributes
    ----------
    holds : bool
        False only after a "robust" run that holds under 90% of its own trials, or under 70% of "wide" ones.
    """

    controller: Controller
    history: pd.DataFrame
    report: Report
    champions: dict[int, Controller]
    held_without_memory: float | None = None
    blame: Blame | None = None

    @property
    def holds(self) -> bool:
        return not self.controller.uncertainty or self.report.hardware.held >= NEEDED[self.controller.uncertainty]

    def __repr__(self) -> str:
        report = self.report
        return f"EvolutionResult({len(self.history)} generations: solved={report.solved}, cost={report.cost:.3f})"


def evolve_controller(
    rig: RigLike | None = None,
    seed: int | None = None,
    *,
    preset: str | None = None,
    uncertainty: str | None = None,
    generations: int | None = None,
    config: ConfigLike | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    callback: Callable[[dict[str, Any]], object] | None = None,
) -> EvolutionResult:
    """Evolve a controller that swings the pendulum up and holds it.

    Parameters
    ----------
    rig : Rig, str or path, optional
        By default "qube-servo-2". On resuming, this and the next two default to the checkpoint's.
    seed : int, optional
        By default 0. The same seed gives the same controller.
    preset : {"default", "robust", "paper"}, optional
        "robust" is for a real rig, and "paper" follows the NEAT-DBM paper.
    uncertainty : {"narrow", "typical", "wide"}, optional
        For "robust": how roughly the rig is known. By default "typical".
    generations : int, optional
        Run exactly this many. By default the schedule ends the run.
    config : dict, str or path, optional
        Settings that replace the preset's, or a TOML file of them.
    threads : int, optional
        By default one for each core. It changes the speed, never the result.
    out : str or path, optional
        A folder for the checkpoint, the results and the plots.
    resume : bool, default False
        Continue the run in `out`.
    overwrite : bool, default False
        Replace the run in `out`.
    callback : callable, optional
        It gets each generation's row of the history as a dict, with the number of generations now "planned".

    Returns
    -------
    EvolutionResult
        The controller, its report and the run's history.

    Examples
    --------
    >>> import rip_env
    >>> result = rip_env.evolve_controller("srv02", seed=1, generations=20)
    >>> len(result.history), result.controller.rig.name
    (20, 'srv02')
    """
    began = time.perf_counter()
    if resume and (overwrite or out is None):
        raise InputError("to resume, give the run's folder as --out, and leave out --overwrite")
    checkpoint = Path(out or "") / files.CHECKPOINT_FILE
    saved = _load(checkpoint) if resume else None
    base = parse(Request, saved.get("request"), checkpoint) if saved else Request.default()
    request = base.changed(rig, preset, seed, generations, config, uncertainty)
    with Threads(threads) as pool:
        search = Search(Setup(request.rig, request.config, request.seed, pool))
        if saved:
            request.check_continues(base, checkpoint)
            began -= _restore(search, saved, checkpoint)
        callbacks = [lambda row: callback(row | {"planned": search.planned})] if callback else []
        if out is None:
            return _run(search, callbacks, threads)

        def save() -> None:
            state = {"request": to_dict(request), "seconds": time.perf_counter() - began, "search": search.state()}
            CHECKPOINT.save_archive(checkpoint, state)

        with files.claim(out, resume, overwrite, save) as folder:
            result = _run(search, [Checkpointer(save), *callbacks], threads)
            save()
            _write(folder, request, result, time.perf_counter() - began)
            return result


def _load(checkpoint: Path) -> dict[str, Any]:
    if not checkpoint.exists():
        raise InputError(f"{checkpoint}: there is no checkpoint to resume; check --out, or start without --resume")
    return {"request": None} | CHECKPOINT.load_archive(checkpoint)


def _restore(search: Search, saved: dict[str, Any], checkpoint: Path) -> float:
    """Returns the seconds already spent."""
    try:
        search.restore(saved["search"])
        seconds = float(saved["seconds"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise CHECKPOINT.damaged(checkpoint, error) from None
    if search.config.generations and len(search.history) > search.config.generations:
        raise InputError(f"{checkpoint} is already at generation {len(search.history)}; ask for at least that many")
    return seconds


def _run(search: Search, callbacks: list[Callable[[Any], object]], threads: int | None) -> EvolutionResult:
    remaining = search.config.generations and search.config.generations - len(search.history)
    compile_on_two_cores(search.setup)
    # BLAS would add up in an order that depends on its threads.
    with threadpool_limits(1), closing(search.generations()) as rows:
        for row in itertools.islice(rows, remaining):
            for callback in callbacks:
                callback(row)
    champions = {champion.generation: search.setup.controller(champion.network) for champion in search.lineage()}
    controller = champions[max(champions)]
    report = evaluate(controller, threads=threads, uncertainty=own_uncertainty(controller))
    result = EvolutionResult(controller, pd.DataFrame(search.history), report, champions)
    if not controller.uncertainty:
        return result
    cut = run_trials(
        without_memory(controller), report.rig, threads=threads, realism=Realism.of(report.rig, report.uncertainty)
    )
    return replace(result, held_without_memory=cut.held, blame=None if result.holds else blame(controller, threads))


def _write(folder: Path, request: Request, result: EvolutionResult, seconds: float) -> None:
    result.controller.save(folder / files.CONTROLLER_FILE)
    save_champions(folder / files.CHAMPIONS_FILE, result.champions)
    write_csv(folder / files.HISTORY_FILE, result.history)
    run = {
        "preset": request.preset,
        "seed": request.seed,
        "generations": len(result.history),
        "connections": len(result.controller.network.links),
        "seconds": round(seconds, 2),
        "config": to_dict(request.config),
    }
    if result.controller.uncertainty:
        run |= {"holds": result.holds, "held_without_memory": result.held_without_memory}
        run["worst_fault"] = result.blame and result.blame.fault
    SUMMARY.save_json(folder / files.SUMMARY_FILE, result.report.to_dict() | run)
    _save_plots(folder, result)


def _save_plots(folder: Path, result: EvolutionResult) -> None:
    from neuro.network.picture import plot_network
    from neuro.support.plots import save_figure
    from rip_env.drawing.learning import plot_learning

    inputs = [label(item.signal) for item in result.controller.inputs]
    network = plot_network(result.controller.network, inputs, ["action"], period=result.report.rig.period)
    for figure, name in zip(
        (result.report.plot(), plot_learning(result.history), network), files.PLOT_FILES, strict=True
    ):
        save_figure(figure, folder / name)
