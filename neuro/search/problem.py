"""What a search needs to know of a problem."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Many = TypeVar("Many")  # the candidates of one generation
One = TypeVar("One")


class Phase(NamedTuple):
    """A part of a population's way from minimal networks to a founder."""

    name: str
    generations: int
    gated: bool = False  # it ends once the leader passes it, and `generations` is the patience


class Stage(NamedTuple):
    """Where a search stands, so that a problem can go from easy cases to hard ones."""

    phase: int | None  # of the problem's; None is the whole problem, which comes after them
    age: int  # generations in it
    case_factor: float = 1.0  # on the usual number of cases
    setbacks: int = 0  # times that the problem has proved harder than expected
    is_fine: bool = False  # whether the candidates are nearly equal, so that finer penalties may decide
    has_final_structure: bool = False  # whether no link will come or go


class Score(NamedTuple):
    loss: float  # in validation; lower is better
    is_sufficient: bool = False  # whether another attempt would be a waste
    facts: Mapping[str, float] = {}  # for the history


class Step(NamedTuple):
    """One generation of a search."""

    phase: str
    costs: NDArray[np.float64]  # in rising order
    evaluations: int
    species: int = 1
    contender: Any = None  # a candidate to validate


class Champion(NamedTuple):
    generation: int  # at which it took over
    candidate: Any
    score: Score


class Problem(Generic[Many, One]):
    """A subclass gives `costs` and `validate`. The rest has defaults."""

    phases: Sequence[Phase] = ()
    target = -math.inf  # a loss that ends the run at once
    redraw_every: int | None = None  # generations for which a population keeps its cases; None: they never change
    review_every = 1  # generations between validations
    repeatable = True  # whether a candidate always gets the same score

    def draw(self, stage: Stage, rng: np.random.Generator, failures: Any = None) -> Any:
        """The cases that every candidate of a generation is tried on, with some of these `failures` among them."""
        return None

    def costs(self, candidates: Many, cases: Any, stage: Stage) -> NDArray[np.float64]:
        """One for each candidate. Lower is better, and NaN is the worst."""
        raise NotImplementedError

    def validate(self, candidate: One) -> Score:
        """On cases that are kept for choosing the champion."""
        raise NotImplementedError

    def passes(self, candidate: One, phase: int) -> bool:
        """Whether it may leave a gated phase."""
        return True

    def failures(self, candidate: One, stage: Stage, rng: np.random.Generator) -> Any:
        """Fresh cases that it fails, to train on."""
        return None

    def record(self, step: Step, champion: Champion, counts: Mapping[str, int]) -> dict[str, Any]:
        """The history's row. `counts` has the run's "attempt" and its "evaluations" so far."""
        return {"best_cost": champion.score.loss}


def worst_if_not_finite(costs: Any) -> NDArray[np.float64]:
    return np.where(np.isfinite(costs), costs, np.inf)
