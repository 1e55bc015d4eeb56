"""The ask/tell protocol of an optimiser, and the one loop that drives it."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from neuro.search.problem import worst_if_not_finite

Candidates = TypeVar("Candidates", bound=Sized, covariant=True)


@dataclass(frozen=True)
class Evaluation:
    """What an objective says of the candidates of the last `ask`, with one row for each.

    Parameters
    ----------
    cost : ndarray of shape (n_candidates,)
        Lower is better.
    behaviour : ndarray of shape (n_candidates, n_traits), default=None
        What each candidate does. BAIS compares these rows to keep its population diverse, and compares the genes if
        there are none.
    payload : ndarray of shape (n_candidates, ...), default=None
        Anything that should survive with a candidate, such as its trained weights. BAIS, GA and Clonal keep it in their
        `payloads`.
    """

    cost: NDArray[np.float64]
    behaviour: NDArray[Any] | None = None
    payload: NDArray[Any] | None = None


class Optimizer(Protocol[Candidates]):
    """The ask/tell protocol that `Loop` drives.

    Any class with these members is an optimiser; it need not inherit from this one.

    Attributes
    ----------
    population : sized collection
        The survivors, best first once they have costs.
    costs : ndarray of shape (n_survivors,)
        The survivors' costs in rising order. It is empty until they are evaluated.
    """

    @property
    def population(self) -> Candidates:
        """The survivors, best first once they have costs."""

    @property
    def costs(self) -> NDArray[np.float64]:
        """The survivors' costs in rising order; empty until they are evaluated."""

    def ask(self) -> Candidates:
        """Propose candidates to evaluate.

        Returns
        -------
        sized collection
            The survivors if they have no costs, and otherwise any number of new candidates.
        """

    def tell(self, evaluation: Evaluation) -> None:
        """Take the evaluation of the last `ask`, and choose the survivors.

        Parameters
        ----------
        evaluation : Evaluation
            One cost for each candidate of the last `ask`, in the same order.
        """

    def forget(self) -> None:
        """Drop the survivors' costs, so that they are evaluated again under an objective that has changed."""

    def state(self) -> dict[str, Any]:
        """Give all that changes as the optimiser runs, the random state included.

        Returns
        -------
        dict
            Arrays and JSON values, for `restore`.
        """

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a saved state.

        Parameters
        ----------
        state : mapping
            What `state` gave, for an optimiser with the same settings.
        """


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
