"""The variants that a study compares, and one job: a training run of one variant from one seed."""

import dataclasses
import functools
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from neuro.errors import InputError
from neuro.experiments.command import Experiment
from neuro.experiments.runner import Outcome, check_count
from neuro.experiments.store import Job, Result, source_digest
from neuro.io.config import NonNegative, Share, to_dict
from neuro.neat.config import DBM_MEANS, with_dbm
from rip_env.physics.linear import check_motor
from rip_env.physics.rig import RigLike
from rip_env.runs.evolve import evolve_controller
from rip_env.runs.result import EvolutionResult
from rip_env.training.presets import PRESETS
from rip_env.training.request import Request

DBM_SWEEP = ("no-dbm", *(f"dbm-{mean}" for mean in DBM_MEANS))


def find_variants(
    names: Sequence[str], rig: RigLike | None, preset: str | None, generations: int | None
) -> dict[str, Request]:
    """A variant is a preset, or a change to `preset`: a settings file, `no-dbm`, or `dbm-F` with F's mean."""
    base, variants = Request.default().changed(rig, preset, None, generations, None), {}
    check_motor(base.rig)
    seen: set[Path | str] = set()
    for name in names:
        word = name.strip().lower().replace("_", "-")
        if (same := Path(name).resolve() if Path(name).is_file() else word) in seen:
            raise InputError(f"{name}: this variant is given twice; name each once")
        seen.add(same)
        if Path(name).is_file():
            variants[name if name.isprintable() else repr(name)] = base.changed(None, None, None, generations, name)
        elif word in PRESETS:
            variants[word] = base.changed(None, word, None, generations, None)
        elif match := re.fullmatch(r"no-dbm|dbm-(\d(?:\.\d+)?)", word):
            neat = with_dbm(base.config.neat, float(match[1]) if match[1] else None)
            variants[word] = dataclasses.replace(base, config=dataclasses.replace(base.config, neat=neat))
        else:
            raise InputError(
                f"{name}: no such variant; give a TOML file of settings, a preset ({', '.join(PRESETS)}), no-dbm, "
                "or a mean of F like dbm-0.3"
            )
    return variants


STUDY = Experiment("study", "variant", ("results.csv", "tests.csv", "convergence.csv"))
_COSTS = ("cost", "unseen_cost")  # a saved result has null for inf


class _Saved(BaseModel, strict=True, extra="forbid", allow_inf_nan=False):
    cost: float | None
    solved: bool
    quiet: bool
    scenarios_solved: int
    unseen_solved: Share
    unseen_cost: float | None
    hardware_held: Share
    connections: int
    generations: int
    seconds: NonNegative
    curve: Annotated[list[Annotated[tuple[int, float | None], Field(strict=False)]], Field(min_length=1)]


def plan(variants: Mapping[str, Request], seeds: range) -> list[Job]:
    check_count(len(variants) * len(seeds))
    requests = ((name, dataclasses.replace(request, seed=seed)) for name, request in variants.items() for seed in seeds)
    return [
        Job(
            f"{name}, seed {request.seed}",
            {"variant": name, **to_dict(request), "source": source_digest("rip_env")},
            functools.partial(train, request),
            _Saved.model_validate,
        )
        for name, request in requests
    ]


def _evolve(request: Request, generations: int | None = None) -> EvolutionResult:
    config = to_dict(request.config)
    return evolve_controller(
        request.rig, request.seed, preset=request.preset, generations=generations, config=config, threads=1
    )


@functools.cache
def _load_kernels(request: Request) -> None:
    """One generation, so that no run's time includes compiling."""
    _evolve(request, 1)


def train(request: Request) -> Result:
    _load_kernels(dataclasses.replace(request, seed=0))
    began = time.perf_counter()
    result = _evolve(request)
    seconds, report = time.perf_counter() - began, result.report
    changes = result.history.drop_duplicates("champion_generation")
    return {
        "cost": report.cost,
        "solved": report.solved,
        "quiet": report.quiet,
        "scenarios_solved": sum(run.solved for run in report.runs.values()),
        "unseen_solved": report.unseen_solved,
        "unseen_cost": report.unseen_cost,
        "hardware_held": report.hardware.held,
        "connections": len(result.controller.network.links),
        "generations": len(result.history),
        "seconds": seconds,
        "curve": [[int(generation), cost] for generation, cost in changes[["generation", "champion_cost"]].to_numpy()],
    }


def tables(jobs: Sequence[Job], outcome: Outcome) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row a run; and a row for each generation at which a run's champion changed."""
    done = [job for job in jobs if job in outcome.results]
    runs = pd.DataFrame({key: job.settings[key] for key in ("variant", "seed")} | outcome.results[job] for job in done)
    runs[list(_COSTS)] = runs[list(_COSTS)].astype(float).fillna(np.inf)
    points = [(run.variant, run.seed, *point) for run in runs.itertuples() for point in run.curve]
    curves = pd.DataFrame(points, columns=["variant", "seed", "generation", "champion_cost"])
    return runs.drop(columns="curve"), curves.astype({"champion_cost": float}).fillna(np.inf)
