"""The one loop that drives every optimiser."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any, Generic, Self, TypeVar

import numpy as np

from neuro.problem import worst_if_not_finite
from neuro.protocol import Evaluation, Optimizer

C = TypeVar("C", bound=Sized)


class Loop(Generic[C]):
    """Drive an optimiser: ask for candidates, evaluate them, and tell it their costs.

    A cost that is not finite counts as the worst possible.

    Parameters
    ----------
    optimizer : Optimizer
        The search to run.
    objective : callable
        Takes the candidates of one `ask`, and returns an `Evaluation` with a row for each.

    Attributes
    ----------
    generation : int
        The generations completed so far.
    evaluations : int
        The candidates evaluated so far.

    Examples
    --------
    >>> from neuro import Evaluation, Loop
    >>> from neuro.ga import GA
    >>> loop = Loop(GA(8, seed=0), lambda bits: Evaluation(bits.sum(axis=1)))
    >>> loop.run(3).generation
    3
    >>> loop.run(stop=lambda loop: loop.optimizer.costs[0] == 0).optimizer.population[0].tolist()
    [0, 0, 0, 0, 0, 0, 0, 0]
    """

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
        """Run until a number of generations is reached or a stop rule holds. Give either or both.

        Parameters
        ----------
        generations : int, default=None
            The total to reach, counting those of earlier calls.
        stop : callable, default=None
            Called with the loop before each generation. The run ends when it returns True.
        callbacks : iterable of callable, default=()
            Each is called with the loop after each generation.

        Returns
        -------
        Loop
            This loop.
        """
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
        self.optimizer.tell(dataclasses.replace(evaluation, cost=worst_if_not_finite(cost)))
        self.evaluations += len(candidates)

    def state(self) -> dict[str, Any]:
        """Give the counters and the optimiser's state.

        Returns
        -------
        dict
            Arrays and JSON values, for `restore`.
        """
        return {"generation": self.generation, "evaluations": self.evaluations, "optimizer": self.optimizer.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a saved state.

        Parameters
        ----------
        state : mapping
            What `state` gave, for a loop whose optimiser has the same settings.
        """
        self.generation, self.evaluations = int(state["generation"]), int(state["evaluations"])
        self.optimizer.restore(state["optimizer"])
