"""What the loop asks of an optimiser, and what an objective gives back."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Candidates = TypeVar("Candidates", bound=Sized, covariant=True)


@dataclass(frozen=True)
class Evaluation:
    """One row for each candidate of the last `ask`."""

    cost: NDArray[np.float64]  # lower is better
    behaviour: NDArray[Any] | None = None  # what it does, for optimisers that keep the population diverse
    payload: NDArray[Any] | None = None  # anything that should survive with it, such as trained weights


class Optimizer(Protocol[Candidates]):
    @property
    def population(self) -> Candidates:
        """The survivors, best first once they have costs."""

    @property
    def costs(self) -> NDArray[np.float64]:
        """The survivors' costs in rising order; empty until they are evaluated."""

    def ask(self) -> Candidates:
        """Any number of unevaluated candidates: the survivors if they have no costs, else new ones."""

    def tell(self, evaluation: Evaluation) -> None:
        """Take the evaluation of the last `ask`, and choose who survives."""

    def forget(self) -> None:
        """Drop the survivors' costs, because the objective has changed."""

    def state(self) -> dict[str, Any]:
        """All that changes as it runs, random state included, as arrays and JSON values."""

    def restore(self, state: Mapping[str, Any]) -> None:
        """Continue exactly from a `state()`."""
