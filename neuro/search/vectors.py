"""What optimisers over fixed-length vectors share: a population that is kept sorted, with what it carries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.search.loop import Evaluation

_ROWS = ("population", "costs", "behaviours", "payloads")


class VectorOptimizer:
    """A subclass breeds in `_offspring` and chooses survivors in `_survive`."""

    def __init__(self, population: NDArray[np.int64], rng: np.random.Generator) -> None:
        self.population, self._rng = population, rng
        self.forget()

    def _offspring(self) -> NDArray[np.int64]:
        raise NotImplementedError

    def _survive(self, order: NDArray[np.int64], behaviours: NDArray[Any], n_parents: int) -> NDArray[np.bool_]:
        """Which of `order` live on. It lists parents and offspring best first, numbered with the parents first."""
        raise NotImplementedError

    def forget(self) -> None:
        """Drop the survivors' costs, so that they are evaluated again under an objective that has changed."""
        self.costs, self.behaviours, self.payloads = np.empty(0), np.empty(0), np.empty(0)
        self._asked: NDArray[np.int64] | None = None

    def ask(self) -> NDArray[np.int64]:
        """Propose candidates to evaluate.

        Returns
        -------
        ndarray of int of shape (n_candidates, length)
            The survivors if they have no costs, and otherwise their offspring.
        """
        self._asked = self._offspring() if len(self.costs) else self.population
        return self._asked

    def tell(self, evaluation: Evaluation) -> None:
        """Take the evaluation of the last `ask`, and choose the survivors.

        Parameters
        ----------
        evaluation : Evaluation
            One cost for each candidate of the last `ask`, in the same order.
        """
        asked, n_parents = self._asked, len(self.costs)
        if asked is None or len(evaluation.cost) != len(asked):
            raise ValueError("tell takes one cost for each candidate of the last ask")
        behaviours = asked if evaluation.behaviour is None else evaluation.behaviour
        payloads = np.zeros(len(asked)) if evaluation.payload is None else evaluation.payload
        pool = dict(zip(_ROWS, (asked, evaluation.cost, behaviours, payloads), strict=True))
        if n_parents:
            pool = {name: np.concatenate([getattr(self, name), rows]) for name, rows in pool.items()}
        order = np.argsort(pool["costs"], kind="stable")
        if n_parents:
            order = order[self._survive(order, pool["behaviours"], n_parents)]
        for name, rows in pool.items():
            setattr(self, name, rows[order])
        self._asked = None

    def state(self) -> dict[str, Any]:
        """Give all that changes as the optimiser runs, the random state included.

        Returns
        -------
        dict
            Arrays and JSON values, for `restore`.
        """
        return {name: getattr(self, name) for name in _ROWS} | {"rng": self._rng.bit_generator.state}

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a saved state.

        Parameters
        ----------
        state : mapping
            What `state` gave, for an optimiser with the same settings.
        """
        self.forget()
        for name in _ROWS:
            setattr(self, name, state[name])
        self._rng.bit_generator.state = state["rng"]
