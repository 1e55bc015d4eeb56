"""One job: a training run of one variant from one seed."""

import dataclasses
import functools
import time
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from neuro.support.config import NonNegative, Share, to_dict
from neuro.support.experiments.command import Experiment
from neuro.support.experiments.runner import Outcome, check_count
from neuro.support.experiments.store import Job, Result, source_digest
from rip_env.training.evolve import evolve_controller
from rip_env.training.request import Request
from rip_env.training.result import EvolutionResult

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
