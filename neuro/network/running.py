"""Stepping networks from Python, on one row of inputs or on many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuro.compiled.jit import kernel
from neuro.compiled.lanes import zeros
from neuro.network.graph import Networks, propagate


def new_memory(networks: Networks, rows: int) -> NDArray[np.float64]:
    return np.zeros((rows, networks.n_values, 1))


@kernel
def step_rows(
    networks: Networks, members: NDArray[np.int64], inputs: NDArray[Any], memory: NDArray[Any], outputs: NDArray[Any]
) -> bool:
    """One step of network `members[i]` on row i of `inputs`, `memory` and `outputs`. A row numbered −1 is skipped.

    If an input is not finite, it does nothing and returns False.
    """
    for row in range(len(members)):
        for i in range(networks.n_inputs):
            if members[row] >= 0 and not abs(inputs[row, i]) < np.inf:
                return False
    for row in range(len(members)):
        index, values = members[row], memory[row]
        if index >= 0:
            for i in range(networks.n_inputs):
                values[i, 0] = inputs[row, i]
            propagate(networks, index, values, 0, zeros(values, 1))
            for i in range(outputs.shape[1]):
                outputs[row, i] = values[networks.outputs[index, i], 0]
    return True
