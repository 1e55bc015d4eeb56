"""`evolve_controller`: a run of the core, in its folder."""

import dataclasses
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from neuro.compiled.threads import Threads
from neuro.errors import InputError
from neuro.io.config import parse, to_dict
from neuro.io.files import PathLike
from neuro.search.checkpoint import Checkpoint
from neuro.search.run import Callback
from rip_env.controllers.neural import Controller
from rip_env.physics.rig import RigLike, check_arm_limit
from rip_env.runs import folder as files
from rip_env.runs.migrations import CHECKPOINT
from rip_env.runs.result import EvolutionResult, result_of, write_summary
from rip_env.training.request import ConfigLike, Request
from rip_env.training.setup import blank_controller, new_run


def evolve_controller(
    rig: RigLike | None = None,
    seed: int | None = None,
    *,
    preset: str | None = None,
    uncertainty: str | None = None,
    max_command: float | None = None,
    max_arm: float | None = None,
    settle: float | None = None,
    generations: int | None = None,
    config: ConfigLike | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    callback: Callback | None = None,
) -> EvolutionResult:
    """Evolve a controller that swings the pendulum up and holds it.

    Parameters
    ----------
    rig : Rig, str or path, optional
        By default "qube-servo-2". On resuming, this and the next two default to the checkpoint's.
    seed : int, optional
        By default 0. The same seed gives the same controller.
    preset : {"default", "robust", "any-rig", "ideal", "paper"}, optional
        "default" trains for what the rig's file says it knows, and "robust" has more links and generations.
        "any-rig" trains for every rig at once. "ideal" has exact sensors and no delay, and "paper" follows the NEAT-DBM
        paper.
    uncertainty : {"narrow", "typical", "wide", "any"}, optional
        How roughly the rig is known. By default the rig's ``hardware.uncertainty``, and "wide" for "robust".
    max_command : float, optional
        The command never exceeds this, in the drive's unit.
    max_arm, settle : float, optional
        In 95% of the held trials, the arm stays within so many rad, and the run settles within so many seconds.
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
        The controller, its report, its verdict and the run's history.

    Examples
    --------
    >>> import rip_env
    >>> result = rip_env.evolve_controller("srv02", seed=1, generations=20)
    >>> len(result.history), result.controller.rig.name
    (20, 'srv02')
    """
    if resume and (overwrite or out is None):
        raise InputError("to resume, give the run's folder as --out, and leave out --overwrite")
    checkpoint = None if out is None else Checkpoint(Path(out) / files.CHECKPOINT_FILE, CHECKPOINT)
    base, blank, state = _load(checkpoint) if checkpoint and resume else (Request.default(), None, None)
    requirements = {"max_command": max_command, "max_arm": max_arm, "settle": settle}
    request = base.changed(rig, preset, seed, generations, config, uncertainty, **requirements)
    if checkpoint and resume:
        request.check_continues(base, checkpoint.path)
    else:
        check_arm_limit(request.rig.hardware.arm_limit, f"rig {request.rig.name}")
    blank, total = blank or blank_controller(request), request.config.generations
    with ExitStack() as stack:
        pool = stack.enter_context(Threads(threads))
        run = new_run(request, blank, pool)
        if checkpoint and state:
            run.resume(checkpoint, state)
            if total and len(run.history) > total:
                raise InputError(
                    f"{checkpoint.path} is already at generation {len(run.history)}; ask for at least that many"
                )
            files.check_unedited(checkpoint.path.parent, blank)
        if checkpoint:
            checkpoint.request = to_dict(request) | {"controller": to_dict(blank)}
            stack.enter_context(
                files.claim(checkpoint.path.parent, resume, overwrite, lambda: checkpoint.save(run.state()))
            )

        def report(row: dict[str, Any]) -> None:
            if callback:
                callback(row | {"planned": total or run.planned})

        lineage = run.run(total, report, checkpoint)
        champions = {each.generation: dataclasses.replace(blank, network=each.candidate) for each in lineage}
        result = result_of(champions, run.history, pool, checkpoint.path.parent if checkpoint else None)
        if checkpoint:
            write_summary(checkpoint.path.parent, request, result, checkpoint.seconds)
        return result


def _load(checkpoint: Checkpoint) -> tuple[Request, Controller, dict[str, Any]]:
    state, fields = checkpoint.load(), dict(checkpoint.request)
    blank = parse(Controller, fields.pop("controller", None), checkpoint.path)
    return parse(Request, fields, checkpoint.path), blank, state
