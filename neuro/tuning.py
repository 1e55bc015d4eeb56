"""Methods for `Run` whose candidates are vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuro.cma import CMA
from neuro.search.loop import Evaluation, Loop
from neuro.search.problem import Problem, Stage, Step, worst_if_not_finite
from neuro.search.run import Streams

Vectors = NDArray[np.float64]
_SAMPLES, _CASES, _FAILURES = range(3)  # random streams


class Tuning(NamedTuple):
    """CMA-ES, on fresh cases in each generation."""

    start: Vectors
    step: float
    samples: int
    generations: int

    def search(self, problem: Problem[Vectors, Vectors], streams: Streams) -> "_Descent":
        return _Descent(self, problem, streams)


class _Descent:
    def __init__(self, method: Tuning, problem: Problem[Vectors, Vectors], streams: Streams) -> None:
        self._problem, self._streams, self.remaining = problem, streams, method.generations
        self._cma = CMA(method.start, method.step, method.samples, streams.sequence(_SAMPLES))
        self._loop, self._failures = Loop(self._cma, self._evaluate), None

    def _evaluate(self, vectors: Vectors) -> Evaluation:
        stage = Stage(None, self._loop.generation, setbacks=self._streams.attempt)
        cases = self._problem.draw(stage, self._streams.rng(_CASES, stage.age), self._failures)
        return Evaluation(self._problem.costs(vectors, cases, stage))

    def step(self) -> Step:
        before, contender = self._loop.evaluations, None
        age = self._loop.run(self._loop.generation + 1).generation
        self.remaining -= 1
        if age == 1 or age % self._problem.review_every == 0:
            contender = self._cma.mean
            self._failures = self._problem.failures(contender, Stage(None, age), self._streams.rng(_FAILURES, age))
        return Step("tuning", self._cma.costs, self._loop.evaluations - before, contender=contender)

    def finalist(self) -> Vectors:
        return self._cma.mean


class Grid:
    """Every row of `vectors`, in one generation. It is its own search."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors

    def search(self, problem: Problem[Vectors, Vectors], streams: Streams) -> "Grid":
        self._problem, self._streams, self.remaining = problem, streams, 1
        return self

    def step(self) -> Step:
        stage, self.remaining = Stage(None, 0), 0
        cases = self._problem.draw(stage, self._streams.rng(_CASES))
        costs = worst_if_not_finite(self._problem.costs(self._vectors, cases, stage))
        return Step("grid", np.sort(costs), len(costs), contender=self._vectors[np.argmin(costs)])

    def finalist(self) -> None:
        return None
