"""An evolved network as a function from observation to action, and its file."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic.dataclasses import dataclass

from neuro.errors import InputError
from neuro.io.config import CHECKED, Count, Finite, parse, to_dict
from neuro.io.files import PathLike
from neuro.io.formats import Format
from neuro.io.outputs import check_output
from neuro.network import Network, Networks
from neuro.network.code import Code, array_of
from neuro.network.equations import DIGITS, page
from neuro.network.phenotype import new_memory, step_rows
from neuro.network.step import step_network
from neuro.symbolic import Memory, Real, Tape, clip, maximum, named, where

POLICY = Format("policy", megabytes=64, migrations=(dict, dict))  # each version has more kinds of node
_FIRST = np.zeros(1, np.int64)


@dataclass(frozen=True, config=CHECKED)
class DiscreteActions:
    """The action is `start` plus the number of the largest output."""

    n: Count
    start: int

    def chosen(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        return self.start + outputs.argmax(axis=1)

    def traced(self, outputs: Sequence[Real]) -> dict[str, Real]:
        """`chosen`, for one row of symbols."""
        action, largest = self.start, outputs[0]
        for number, output in enumerate(outputs[1:], start=self.start + 1):
            action = named("best", where(output > largest, number, action), is_shown=False)
            largest = named("largest", maximum(output, largest), is_shown=False)
        return {"chosen": action}


@dataclass(frozen=True, config=CHECKED)
class BoxActions:
    """Outputs of −1 to 1 span low to high."""

    low: tuple[Finite, ...]
    high: tuple[Finite, ...]
    shape: tuple[Count, ...]

    def __post_init__(self) -> None:
        if not len(self.low) == len(self.high) == self.n:
            raise ValueError("'low' and 'high' must each fill 'shape'")

    @property
    def n(self) -> int:
        return int(np.prod(self.shape))

    def chosen(self, outputs: NDArray[np.float64]) -> NDArray[Any]:
        spanned = _spanned(outputs, np.array(self.low), np.array(self.high))
        return spanned.astype(np.float32).reshape(-1, *self.shape)

    def traced(self, outputs: Sequence[Real]) -> dict[str, Real]:
        """`chosen`, for one row of symbols."""
        return {f"a{place}": value for place, value in enumerate(map(_spanned, outputs, self.low, self.high))}


def _spanned(output: Real, low: Real, high: Real) -> Real:
    return (low + high) / 2 + (high - low) / 2 * clip(output, 1.0)


@dataclass(frozen=True, config=CHECKED)
class Policy:
    """An evolved network that is called with an observation and gives an action.

    It may have a memory, so call `reset` before each episode.

    Parameters
    ----------
    offset, scale : tuple of float
        An input is (observation − offset) · scale.
    actions : DiscreteActions or BoxActions
        How the outputs become an action.
    network : Network
        It has an output for each action.
    """

    offset: tuple[Finite, ...]  # an input is (observation − offset) · scale
    scale: tuple[Finite, ...]
    actions: DiscreteActions | BoxActions
    network: Network

    def __post_init__(self) -> None:
        if not len(self.offset) == len(self.scale) == self.network.n_inputs:
            raise ValueError("'offset' and 'scale' must have a number for each of the network's inputs")
        if len(self.network.outputs) != self.actions.n:
            raise ValueError(f"the network must have {self.actions.n} outputs, one for each action")
        networks = Networks.of([self.network])
        self.__dict__["_compiled"] = networks, np.array([self.offset, self.scale]), new_memory(networks, 1)

    def reset(self) -> None:
        """Clear the network's memory."""
        self.__dict__["_compiled"][2].fill(0)

    def __call__(self, observation: ArrayLike) -> Any:
        networks, (offset, scale), memory = self.__dict__["_compiled"]
        inputs, outputs = np.ravel(observation), np.empty((1, self.actions.n))
        if len(inputs) != len(offset) or not step_rows(
            networks, _FIRST, ((inputs - offset) * scale)[None], memory, outputs
        ):
            raise InputError(f"the observation is {observation!r:.80}; give {len(offset)} finite numbers")
        action = self.actions.chosen(outputs)[0]
        return int(action) if isinstance(self.actions, DiscreteActions) else action

    def equations(self, digits: int = DIGITS) -> str:
        """Write the policy as equations, which are valid Python too.

        Parameters
        ----------
        digits : int, default 6
            The significant digits of each weight.

        Returns
        -------
        str
            The way from the flattened observation x0, x1, … to the action.
        """
        tape, names = Tape(), [f"y{place}" for place in range(self.actions.n)]
        memory = Memory(tape.memory)
        inputs = self._scaled([tape.input(f"x{place}") for place in range(self.network.n_inputs)])
        actions = self.actions.traced(step_network(self.network, memory, list(inputs.values()), names))
        if isinstance(self.actions, DiscreteActions):
            return page({"action": actions["chosen"]}, memory, digits)
        return page(actions, memory, digits, after=[f"action[k] = [{', '.join(f'{name}[k]' for name in actions)}]"])

    def _scaled(self, observation: Sequence[Real]) -> dict[str, Real]:
        """The network's inputs."""
        parts = enumerate(zip(observation, self.offset, self.scale, strict=True))
        return {f"z{place}": named(f"z{place}", (x - offset) * scale) for place, (x, offset, scale) in parts}

    def export(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the policy as code that needs no library.

        Parameters
        ----------
        path : str or path
            NAME.h defines ``NAME_reset`` and ``NAME_act`` in C, and NAME.py a class ``Policy``.
        overwrite : bool, default False
            Whether to replace a file that is not an unedited export.
        """
        code, tape = Code(path), Tape()
        inputs = self._scaled(array_of(tape, "observation", self.network.n_inputs))
        actions = self.actions.traced(array_of(tape, "outputs", self.actions.n))
        code.add("scaling", inputs)
        code.add_network(self.network)
        code.add("choice", actions)
        values = {"network": self.network, "inputs": list(inputs), "actions": list(actions)}
        code.write("rip_env.policy/policy", overwrite, discrete=isinstance(self.actions, DiscreteActions), **values)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the policy as JSON.

        Parameters
        ----------
        path : str or path
            The file to write. It is replaced only once the new one is whole.
        overwrite : bool, default False
            Whether to replace a file that is there.
        """
        check_output(path, overwrite)
        POLICY.save_json(path, to_dict(self))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a saved policy.

        Parameters
        ----------
        path : str or path
            Its file.

        Returns
        -------
        Policy
            The policy, freshly reset.
        """
        return parse(cls, POLICY.load_json(path), path)
