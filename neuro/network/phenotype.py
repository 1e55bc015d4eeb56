"""Stepping networks from Python: many at once, or one that is called like a function and has a file."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neuro.compiled.jit import kernel
from neuro.compiled.lanes import zeros
from neuro.errors import InputError
from neuro.io.config import parse, to_dict
from neuro.io.files import PathLike
from neuro.io.formats import Format
from neuro.io.outputs import check_output
from neuro.network import Network, Networks
from neuro.network.equations import DIGITS, network_page
from neuro.network.interpreter import propagate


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


if TYPE_CHECKING:
    from matplotlib.figure import Figure

NETWORK = Format("network", megabytes=64, migrations=(dict,))  # version 2 may have products and integrators


class Phenotype:
    """A network that can be run: ``network(inputs)`` takes one step, and gives an array of the outputs.

    Inputs of shape (n_inputs,) give outputs of shape (n_outputs,), and a batch (n, n_inputs) gives (n, n_outputs). The
    outputs are linear, within ±1,000. Each row of a batch has a memory of its own, and so has each size of batch.

    Parameters
    ----------
    networks : Networks
        Such as `pack` gives.
    index : int, default=0
        Which of them this is.

    Attributes
    ----------
    n_inputs, n_outputs : int
        The lengths of a row of inputs and of outputs.
    structure : Network
        Its ``nodes`` and ``links``.
    """

    def __init__(self, networks: Networks, index: int = 0) -> None:
        self._networks, self._index = networks, range(networks.size)[index]
        self.n_inputs, self.n_outputs = networks.n_inputs, networks.outputs.shape[1]
        self._runs: dict[tuple[int, ...], tuple[Any, ...]] = {}  # by the inputs' shape

    @functools.cached_property
    def structure(self) -> Network:
        return self._networks.network(self._index)

    def reset(self) -> None:
        """Clear the network's memory. Call it before each episode or sequence."""
        for _, _, memory, _, _, _ in self._runs.values():
            memory.fill(0)

    def __call__(self, inputs: ArrayLike) -> NDArray[np.float64]:
        try:
            inputs = np.asarray(inputs, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"the inputs are {inputs!r:.80}; give {self.n_inputs} numbers") from None
        members, rows, memory, outputs, given, result = self._runs.get(inputs.shape) or self._prepare(inputs.shape)
        given[...] = inputs
        if not step_rows(self._networks, members, rows, memory, outputs):
            raise InputError("an input is NaN or infinite; give finite numbers")
        return result.copy()

    def _prepare(self, shape: tuple[int, ...]) -> tuple[Any, ...]:
        """The kernel's arrays, and views of its inputs and outputs in the caller's shape."""
        if (shape or (1,))[-1] != self.n_inputs or len(shape) > 2:
            raise InputError(
                f"the inputs have shape {shape}; give ({self.n_inputs},), or (n, {self.n_inputs}) for a batch"
            )
        count = shape[0] if len(shape) == 2 else 1
        rows, outputs = np.empty((count, self.n_inputs)), np.empty((count, self.n_outputs))
        views = rows.reshape(shape), outputs.reshape(*shape[:-1], self.n_outputs)
        self._runs[shape] = np.full(count, self._index), rows, new_memory(self._networks, count), outputs, *views
        return self._runs[shape]

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the network as JSON, for `load`.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        overwrite : bool, default=False
            Whether to replace a file that is there.
        """
        check_output(path, overwrite)
        NETWORK.save_json(path, to_dict(self.structure))

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the network as code that needs no library.

        Parameters
        ----------
        path : str or path
            NAME.h defines ``NAME_reset`` and ``NAME_step`` in C, and NAME.py a class ``Network``.
        overwrite : bool, default=False
            Whether to replace a file that is not an unedited export.
        """
        self.structure.export(path, overwrite=overwrite)

    def equations(
        self, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None, digits: int = DIGITS
    ) -> str:
        """Write the network as equations, which are valid Python too.

        Parameters
        ----------
        inputs, outputs : sequence of str, optional
            Their names. By default x0, x1, … and y0, y1, ….
        digits : int, default=6
            The significant digits of each weight.

        Returns
        -------
        str
            A line or a few for each node.
        """
        return network_page(self.structure, inputs, outputs, digits)

    def plot(
        self, ax: Any = None, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> "Figure":
        """Draw the nodes and links.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure is made.
        inputs, outputs : sequence of str, optional
            Their names.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from neuro.network.picture import plot_network

        inputs = [f"input {i}" for i in range(self.n_inputs)] if inputs is None else inputs
        outputs = [f"out {i}" for i in range(self.n_outputs)] if outputs is None else outputs
        if (len(inputs), len(outputs)) != (self.n_inputs, self.n_outputs):
            raise InputError(f"give {self.n_inputs} names for the inputs and {self.n_outputs} for the outputs")
        return plot_network(self.structure, inputs, outputs, ax)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phenotype) and self.structure == other.structure

    def __hash__(self) -> int:
        return hash(self.structure)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts reset, since copying would part the views in `_runs` from their arrays."""
        return Phenotype, (Networks.of([self.structure]),)

    def __repr__(self) -> str:
        return f"Phenotype({self.n_inputs} inputs, {self.n_outputs} outputs, {len(self.structure.links)} connections)"


def load(path: PathLike) -> Phenotype:
    """Read a saved network.

    Parameters
    ----------
    path : str or path
        What `Phenotype.save` wrote.

    Returns
    -------
    Phenotype
        The network, freshly reset.
    """
    return Phenotype(Networks.of([parse(Network, NETWORK.load_json(path), path)]))
