"""What the loop asks of an optimiser, and what an objective gives back."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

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
