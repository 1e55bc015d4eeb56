"""The one loop that drives every optimiser."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, Generic, Self, TypeVar

import numpy as np

from neuro.protocol import Evaluation, Optimizer

C = TypeVar("C", bound=Sized)


class Loop(Generic[C]):
    """Counts generations and evaluations, gives non-finite costs the worst, and calls callbacks."""

    def __init__(self, optimizer: Optimizer[C], objective: Callable[[C], Evaluation]) -> None:
        self.optimizer = optimizer
        self.objective = objective
        self.generation = 0
        self.evaluations = 0

    def run(
        self,
        generations: int | None = None,
        *,
        stop: Callable[[Self], bool] | None = None,
        callbacks: Iterable[Callable[[Self], object]] = (),
    ) -> Self:
        """Go on until `generations` in all, or until `stop` says so. Callbacks follow each generation."""
        if generations is None and stop is None:
            raise ValueError("give a number of generations or a stop rule")
        callbacks = list(callbacks)
        while (generations is None or self.generation < generations) and not (stop and stop(self)):
            if not len(self.optimizer.costs):
                self._evaluate()  # the first population, or survivors under a new objective
            self._evaluate()
            self.generation += 1
            for callback in callbacks:
                callback(self)
        return self

    def _evaluate(self) -> None:
        candidates = self.optimizer.ask()
        evaluation = self.objective(candidates) if len(candidates) else Evaluation(np.empty(0))
        cost = np.asarray(evaluation.cost, np.float64)
        if cost.shape != (len(candidates),):
            raise ValueError(f"the objective gave costs of shape {cost.shape} for {len(candidates)} candidates")
        self.optimizer.tell(dataclasses.replace(evaluation, cost=np.where(np.isfinite(cost), cost, np.inf)))
        self.evaluations += len(candidates)

    def state(self) -> dict[str, Any]:
        return {"generation": self.generation, "evaluations": self.evaluations, "optimizer": self.optimizer.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.generation, self.evaluations = int(state["generation"]), int(state["evaluations"])
        self.optimizer.restore(state["optimizer"])
