"""One network of an ensemble."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

ACTIVATIONS = ("absent", "tanh", "cos", "sin", "sinh")  # by gene
ABSENT, TANH, COS, SIN, SINH = range(5)
SINH_LIMIT = 5.0  # on its input, so that it cannot overflow
_FUNCTIONS: dict[int, Callable[..., Any]] = {
    TANH: np.tanh,
    COS: np.cos,
    SIN: np.sin,
    SINH: lambda x: np.sinh(x.clip(-SINH_LIMIT, SINH_LIMIT)),
}


@dataclass(frozen=True, eq=False)
class Member:
    """A network with one hidden layer. The last column of each matrix holds the biases."""

    activations: NDArray[np.int64]  # (neurons,), as genes
    hidden_weights: NDArray[np.float32]  # (neurons, inputs + 1)
    output_weights: NDArray[np.float32]  # (classes, neurons + 1)
    decay: float  # the weight decay that it was trained with

    @property
    def neurons(self) -> dict[str, int]:
        """How many there are of each activation."""
        return dict(Counter(ACTIVATIONS[gene] for gene in self.activations))

    @property
    def size(self) -> int:
        return self.hidden_weights.size + self.output_weights.size

    @property
    def n_inputs(self) -> int:
        return self.hidden_weights.shape[1] - 1

    def logits(self, X: NDArray[np.floating]) -> NDArray[np.floating]:
        """(rows, classes), from the first `n_inputs` of the scaled columns and their ramps."""
        hidden = self.hidden_weights[:, :-1] @ X[:, : self.n_inputs].T + self.hidden_weights[:, -1:]
        for gene, function in _FUNCTIONS.items():
            neurons = self.activations == gene
            hidden[neurons] = function(hidden[neurons])
        return (self.output_weights[:, :-1] @ hidden + self.output_weights[:, -1:]).T

    def sharpened(self, factor: float) -> "Member":
        return replace(self, output_weights=self.output_weights * np.float32(factor))

    def __repr__(self) -> str:
        return f"Member({self.neurons}, inputs={self.n_inputs}, decay={self.decay:g})"
