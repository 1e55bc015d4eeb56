"""`evolve_controller`: a search, its checkpoints and its results."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neuro.checkpoint import CHECKPOINT, Checkpointer
from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.support.config import parse, to_dict
from neuro.support.files import PathLike, write_csv
from neuro.support.formats import Format
from rip_env.controllers.neural import Controller, save_champions
from rip_env.evaluation.report import Report, evaluate
from rip_env.physics.rig import RigLike
from rip_env.training import folder as files
from rip_env.training.request import ConfigLike, Request
from rip_env.training.search import Search

if TYPE_CHECKING:
    import pandas as pd

SUMMARY = Format("summary", megabytes=1)


@dataclass(frozen=True, repr=False)
class EvolutionResult:
    controller: Controller
    history: "pd.DataFrame"  # a row a generation
    report: Report
    champions: dict[int, Controller]  # by the generation at which each took over

    def __repr__(self) -> str:
        report = self.report
        return f"EvolutionResult({len(self.history)} generations: solved={report.solved}, cost={report.cost:.3f})"


def evolve_controller(
    rig: RigLike | None = None,
    seed: int | None = None,
    *,
    preset: str | None = None,
    generations: int | None = None,
    config: ConfigLike | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    callback: Callable[[dict[str, Any]], object] | None = None,
) -> EvolutionResult:
    """Evolve a controller that swings the pendulum up and holds it.

    `rig`, `seed` and `preset` default to "qube-servo-2", 0 and "default"; on resuming, to the checkpoint's.
    `config` is a dict or a TOML file of settings that replace the preset's. With `out`, checkpoints and
    results are written to that folder. `callback` gets each generation's row of the history, and the
    number of generations now "planned". `threads` changes the speed, never the result.
    """
    began = time.perf_counter()
    if resume and (overwrite or out is None):
        raise InputError("to resume, give the run's folder as --out, and leave out --overwrite")
    checkpoint = Path(out or "") / files.CHECKPOINT_FILE
    saved = _load(checkpoint) if resume else None
    base = parse(Request, saved.get("request"), checkpoint) if saved else Request.default()
    request = base.changed(rig, preset, seed, generations, config)
    with Threads(threads) as pool:
        search = Search(request.rig, request.config, request.seed, pool)
        if saved:
            request.check_continues(base, checkpoint)
            began -= _restore(search, saved, checkpoint)
        callbacks = [lambda _: callback(search.history.latest() | {"planned": search.planned})] if callback else []
        if out is None:
            search.run(callbacks)
            return _result(search, threads)

        def state() -> dict[str, Any]:
            return {
                "request": to_dict(request),
                "seconds": time.perf_counter() - began,
                "search": search.state(),
            }

        with files.claim(out, resume, overwrite) as folder:
            checkpointer = Checkpointer(checkpoint, state)
            checkpointer.save()
            search.run([checkpointer, *callbacks])
            checkpointer.save()
            result = _result(search, threads)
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
    if search.config.generations and search.loop.generation > search.config.generations:
        raise InputError(f"{checkpoint} is already at generation {search.loop.generation}; ask for at least that many")
    return seconds


def _result(search: Search, threads: int | None) -> EvolutionResult:
    champions = {champion.generation: search.controller(champion.network) for champion in search.lineage()}
    controller = champions[max(champions)]
    return EvolutionResult(controller, search.history.to_pandas(), evaluate(controller, threads=threads), champions)


def _write(folder: Path, request: Request, result: EvolutionResult, seconds: float) -> None:
    from rip_env.plots.run import save_run_plots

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
    SUMMARY.save_json(folder / files.SUMMARY_FILE, result.report.to_dict() | run)
    save_run_plots(result, [folder / name for name in files.PLOT_FILES])
